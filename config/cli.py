import os
import sys

from django.core.management import execute_from_command_line

# These commands work on data of their own, never on a real shop's.
OWN_SETTINGS = {"demo": "config.settings.demo", "evaluate": "config.settings.throwaway"}


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else ""
    if command in OWN_SETTINGS:
        os.environ["DJANGO_SETTINGS_MODULE"] = OWN_SETTINGS[command]
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings.server")
    execute_from_command_line(sys.argv)
