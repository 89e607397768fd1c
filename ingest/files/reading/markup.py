"""XML, one element at a time, with nothing fetched and no entity of the file's own expanded."""

import re
from collections.abc import Iterator
from typing import Any

from .lines import MAX_RECORD, too_long
from .sources import Source

Element = Any
_CHUNK = 1 << 18


def elements(source: Source, tag: str) -> Iterator[Element]:
    """Each element with this tag, without namespaces. It is emptied when the next is taken."""
    from lxml import etree

    if "<!ENTITY" in source.head:
        raise source.error("declares XML entities, which are not read. Write out their text instead.")
    # A byte-order mark outranks the declaration, which editors leave as it was when they save in another encoding.
    told = source.settings.encoding or source.encoding != "utf-8"
    parser: Any = etree.XMLPullParser(
        tag=f"{{*}}{tag}",
        encoding=source.encoding.removesuffix("-sig") if told else None,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    stream, held, line = source.rewound(), 0, 1
    data = stream.read(_CHUNK).lstrip(b" \t\r\n")
    while True:
        failure = None
        try:
            parser.feed(data) if data else parser.close()
        except (etree.XMLSyntaxError, LookupError) as error:
            failure = error
        for _, element in parser.read_events():
            if failure and element.getnext() is None and not element.tail:  # Closed by the parser, not by the file.
                break
            held, line = 0, element.sourceline
            if (
                element.getroottree().docinfo.internalDTD is not None
                and next(element.iter(etree.Entity), None) is not None
            ):
                raise source.error("uses an XML entity of its own, which is not read.", line)
            if element.tag != tag:
                for inner in element.iter("{*}*"):
                    inner.tag = inner.tag.rpartition("}")[2]
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
        if failure:
            reason = re.sub(r", line \d+, column.*|,? (use|try) XML_PARSE_HUGE.*", "", str(failure), flags=re.DOTALL)
            advice = " Name its encoding, such as --encoding windows-1252." if "encoding" in reason else ""
            raise source.error(f"is not well-formed XML: {reason.strip()}.{advice}", getattr(failure, "lineno", None))
        if not data:
            return
        held += len(data)
        if held > MAX_RECORD:
            raise too_long(source, f"a <{tag}>", line)
        data = stream.read(_CHUNK)
