"""The review page's addresses."""

import secrets
from io import BytesIO
from typing import Any

from flask import Flask, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from grader.common.digest import digest
from grader.common.errors import Refusal
from grader.course.grades import Grades
from grader.course.uploads import CHANGED
from grader.outputs.statistics import class_figures
from grader.outputs.tables import decisions_csv
from grader.outputs.templating import environment
from grader.review import actions
from grader.review.guard import guard
from grader.review.live import Course, LiveRecord
from grader.review.pages import Pages, tutor

_KEPT_IN_LINKS = ("tutor", "group", "share")


def create_app(live: LiveRecord, token: str) -> Flask:
    app = Flask(__name__)
    guard(app, token)

    def pages() -> Pages:
        return Pages(live.current(), token)

    @app.url_defaults
    def keep_choices(endpoint: str, values: dict[str, Any]) -> None:
        values.update({key: request.args[key] for key in _KEPT_IN_LINKS if request.args.get(key)})

    @app.get("/")
    def queue() -> str:
        return pages().render("queue.html")

    @app.get("/students")
    def students() -> str:
        return pages().render("students.html")

    @app.get("/student")
    def student() -> str:
        return pages().student(request.args["id"])

    @app.get("/hand-in")
    def hand_in() -> str:
        page, key, number = pages(), request.args["id"], request.args.get("number", 0, int)
        version = dict(enumerate(page.grades.versions(key), 1)).get(number)
        found = (version and version.hand_in) or abort(404, "There is no such hand-in.")
        return page.render("hand_in.html", student=key, number=number, hand_in=found)

    @app.get("/table.js")
    def table_script() -> ResponseReturnValue:
        return environment().get_template("table.js").render(), {"Content-Type": "text/javascript"}

    @app.get("/item")
    def item() -> str:
        return pages().item(request.args.get("id") or live.current().sheet.items[0].id)

    @app.get("/class")
    def overview() -> str:
        page = pages()
        return page.render("class.html", figures=class_figures(page.course.sheet, page.results))

    @app.get("/copies")
    def copies() -> str:
        return pages().render("copies.html")

    @app.get("/files")
    def files() -> str:
        made = live.publish()
        changed = [name for name in made.upload.files if name.startswith(f"{CHANGED}/")]
        seen = digest(made.record.offered)
        return pages().render("files.html", made=made, changed=changed, seen=seen)

    @app.get("/download")
    def download() -> ResponseReturnValue:
        name = request.args["name"]
        data = live.publish().files.get(name) or abort(404, "There is no such file any more.")
        saved_as = name.removeprefix("upload/").replace("/", "-")
        return send_file(BytesIO(data), as_attachment=True, download_name=saved_as)

    @app.get("/export")
    def export() -> ResponseReturnValue:
        data = decisions_csv(actions.exported(live.current().grades))
        return send_file(
            BytesIO(data), as_attachment=True, download_name=f"overrides-{tutor()}.csv"
        )

    @app.post("/student")
    def post_student() -> ResponseReturnValue:
        key, action = request.args["id"], secrets.token_hex(8)
        had_reasons = any(result.student == key for result in pages().waiting)
        live.change(lambda course: actions.save(course, [key], request.form, tutor(), action))
        page, browse = pages(), request.args.get("browse")
        if had_reasons and not browse and all(each.student != key for each in page.waiting):
            if not (following := page.neighbour(key, 1)):
                return redirect(url_for("queue", saved=action), 303)
            key = following.student
        return redirect(url_for("student", id=key, saved=action, browse=browse), 303)

    @app.post("/item")
    def post_item() -> ResponseReturnValue:
        key, action = request.args["id"], secrets.token_hex(8)

        def save(course: Course) -> Grades:
            groups = [g for g in Pages(course, token).groups(key) if g.key == request.form["like"]]
            members = [result.student for group in groups for result in group.results]
            return actions.save(course, members, request.form, tutor(), action)

        live.change(save)
        return redirect(url_for("item", id=key, saved=action, start=request.args.get("start")), 303)

    @app.post("/undo")
    def post_undo() -> ResponseReturnValue:
        action, only = request.form["action"], request.form.get("student", "")
        undone = [each for each in live.current().grades.record.decisions if each.action == action]
        live.change(lambda course: actions.undo(course.grades, action, only))
        if only or sum(each.item == undone[0].item for each in undone) == 1:
            return redirect(url_for("student", id=only or undone[0].student), 303)
        return redirect(url_for("item", id=undone[0].item), 303)

    @app.post("/uploaded")
    def post_uploaded() -> ResponseReturnValue:
        offered = live.publish().record.offered
        if request.form["seen"] != digest(offered):
            raise actions.Stale

        def mark(course: Course) -> Grades:
            old = course.grades
            return Grades(old.lab, replace(old.record, uploaded=offered), [*old.students.values()])

        live.change(mark)
        return redirect(url_for("files"), 303)

    @app.errorhandler(Refusal)
    @app.errorhandler(OSError)
    def refused(error: Exception) -> ResponseReturnValue:
        """Shows the page as it is now, with the reason and with what the tutor had typed."""
        status = 409 if isinstance(error, actions.Stale) else 400
        try:
            if request.endpoint == "post_student":
                return pages().student(request.args["id"], error=str(error)), status
            if request.endpoint == "post_item":
                return pages().item(request.args["id"], error=str(error)), status
            return pages().render("queue.html", error=str(error)), status
        except Refusal as unreadable:
            return str(unreadable), 500, {"Content-Type": "text/plain; charset=utf-8"}

    return app
