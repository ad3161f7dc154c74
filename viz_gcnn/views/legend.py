"""Keys that stand beside a figure as HTML, and go under it when it is downloaded."""


def key_of[Html: str](figures: str, html: Html, hidden: bool = False) -> Html:
    """Mark ``html``, a template or `Markup`, as a key. A ``hidden`` one is only for downloads.

    ``figures`` holds their names, with spaces between; a name may end in ``*``.

    >>> key_of("loss score", "Grey is before training.")
    '<span data-key="loss score">Grey is before training.</span>'
    """
    return type(html)(f'<span data-key="{figures}"{" hidden" if hidden else ""}>{html}</span>')
