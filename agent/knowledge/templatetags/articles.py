from typing import Any

from django import template

from agent.knowledge.models import Article
from agent.knowledge.sections import link_definitions, split_sections
from agent.markdown import render_markdown, unwrapped

register = template.Library()


@register.inclusion_tag("knowledge/body.html")
def article_body(article: Article) -> dict[str, Any]:
    sections = split_sections(article.body)
    definitions = link_definitions(article.body)

    def render(text: str) -> str:
        used = (line for name, line in definitions.items() if f"[{name}]" in text.upper())
        return render_markdown("\n\n".join([unwrapped(text), *used]), article.shop)

    return {
        "sections": [
            # The page's title is its h1, and no level is skipped, whichever the author used.
            {"section": section, "level": min(max(len(section.path), 1) + 1, 6), "html": render(section.text)}
            for section in sections
        ]
    }
