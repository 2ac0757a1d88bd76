"""The templates that the feedback, the report and the review page are made from."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2

from grader.common.words import number


@cache
def environment(*more_folders: Path) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).with_name("templates"), *more_folders]),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters.update(quote=quote, number=number)
    return made
