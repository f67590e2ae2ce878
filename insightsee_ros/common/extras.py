"""The optional libraries, which pyproject.toml groups into extras."""

from importlib.util import find_spec


def missing_libraries(*names: str) -> list[str]:
    return [name for name in names if not find_spec(name)]


def how_to_install(extra: str) -> str:
    return f"Run `pip install '.[{extra}]'` in the checkout, or scripts/install_deps on a robot."
