from grader.authoring.stubs import preprocessors

c = get_config()
c.GenerateAssignment.preprocessors = preprocessors()
