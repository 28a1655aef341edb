"""Formats the Python parameters in error messages as command-line options."""

# Any other option is the parameter's name with hyphens.
FLAGS = {
    "any_states": "--any",
    "by_character": "--chars",
    "delimiter": "-d",
    "jobs": "-j",
    "memory": "-S",
    "n": "-n",
    "temporary_directory": "-T",
}


def format_flag(name: str, value: object) -> str:
    """Return the option for the Python parameter `name`, with `value` unless None or True."""
    flag = FLAGS.get(name, "--" + name.replace("_", "-"))
    if value is None or value is True:
        return flag
    text = str(value).replace("'", r"'\''")
    return f"{flag} {text}" if text.isalnum() else f"{flag} '{text}'"
