"""Each module in `pages` adds its own pages, menu entries and banners when it is imported."""

from importlib import import_module
from pkgutil import iter_modules

from config.console import pages

for module in iter_modules(pages.__path__, f"{pages.__name__}."):
    import_module(module.name)
