"""SKOS and SKOS-XL, in RDF/XML, Turtle or N-Triples. Reading opens and fetches nothing else."""

import logging
import re
from collections import defaultdict
from typing import Self
from xml.sax import SAXException

from lxml import etree
from rdflib import OWL, RDF, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from tagging_platform.core.errors import FileError
from tagging_platform.taxonomy.formats.entries import ParsedTaxonomy, TopicRecord
from tagging_platform.taxonomy.formats.topic_fields import choose_language

MAX_STATEMENTS = 1_000_000

# Relative names resolve against this, so that ids do not depend on where the file lies.
_BASE = "https://taxonomy.invalid/"
_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
_RETIRED = URIRef("http://cv.iptc.org/newscodes/ikos/retired")

# It warns, with a traceback, of every date or address that is oddly spelt.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


class _Statements(Graph):
    """Keeps what the parser finds in the file's order, which a graph forgets."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self.file = file
        self.about: dict[Node, dict[Node, list[Node]]] = defaultdict(lambda: defaultdict(list))
        self.labelled: dict[Node, None] = {}
        self._count = 0

    def add(self, triple: tuple[Node, Node, Node]) -> Self:
        subject, predicate, value = triple
        self._count += 1
        if self._count > MAX_STATEMENTS:
            raise FileError(self.file, f"it holds over {MAX_STATEMENTS:,} statements")
        self.about[subject][predicate].append(value)
        if predicate in (SKOS.prefLabel, _XL.prefLabel):
            self.labelled[subject] = None
        return self

    def inline_texts(self) -> None:
        """Puts its text in the place of each label or note that is a resource of its own."""
        for facts in list(self.about.values()):
            for label in facts.get(_XL.prefLabel, ()):
                facts[SKOS.prefLabel] += self.about[label][_XL.literalForm]
            for kind in (SKOS.definition, SKOS.scopeNote):
                notes = [note for note in facts.get(kind, ()) if note in self.about]
                for note in notes:
                    facts[kind] += self.about[note][RDF.value]


def read_skos(file: str, text: str, language: str | None, *, is_xml: bool) -> ParsedTaxonomy:
    """Parses SKOS concepts. One with several broader concepts goes beneath the first."""
    statements = _parse(file, text, is_xml=is_xml)
    statements.inline_texts()
    about = statements.about
    concepts = [
        node
        for node in {**statements.labelled, **about}
        if SKOS.Concept in about[node][RDF.type]
        or (node in statements.labelled and not _is_a_grouping(about[node]))
    ]
    if not concepts:
        raise FileError(file, "it holds no SKOS concepts")
    labels = (label for node in concepts for label in about[node][SKOS.prefLabel])
    offered = dict.fromkeys(tag for label in labels if (tag := _language(label)))
    languages = choose_language(file, offered, language) if offered else []
    broader = defaultdict(list, {node: list(about[node][SKOS.broader]) for node in concepts})
    for node in concepts:
        for narrower in about[node][SKOS.narrower]:
            broader[narrower].append(node)

    listing, several, looped, foreign = ParsedTaxonomy(file), [], [], []
    known = set(concepts)
    for node in concepts:
        facts = about[node]
        named = [parent for parent in dict.fromkeys(broader[node]) if parent != node]
        parents = [parent for parent in named if parent in known]
        name = _text(facts[SKOS.prefLabel], languages)
        entry = TopicRecord(
            line=None,
            name=name or "".join(map(str, facts[SKOS.prefLabel][:1])),
            id=_id(node),
            parent=next(map(_id, parents or named), None),
            description=_text(facts[SKOS.definition] or facts[SKOS.scopeNote], languages),
            is_retired=bool(facts[_RETIRED]) or "true" in map(str, facts[OWL.deprecated]),
        )
        listing.add(entry)
        several += [entry] if len(parents) > 1 else []
        looped += [entry] if node in broader[node] else []
        foreign += [] if name else [entry]
    listing.note("Concepts with several broader ones, placed beneath the first", several)
    listing.note("Concepts said to be broader than themselves, which was ignored", looped)
    listing.note("Concepts named in another language, for want of the chosen one", foreign)
    return listing


def _parse(file: str, text: str, *, is_xml: bool) -> _Statements:
    statements = _Statements(file)
    source = _plain_xml(file, text) if is_xml else text
    try:
        statements.parse(data=source, format="xml" if is_xml else "turtle", publicID=_BASE)
    except BadSyntax as error:
        cause = re.search(r"Bad syntax \((.*?)\) at", str(error))
        detail = f": {cause[1]}" if cause else ""
        raise FileError(file, f"it is not valid Turtle{detail}", error.lines + 1) from None
    except (ParserError, SAXException) as error:
        raise FileError(file, f"it is not valid RDF: {str(error).rpartition(': ')[2]}") from None
    except RecursionError:
        raise FileError(file, "it is nested too deeply") from None
    # The Turtle parser meets the end of a cut file in all of these ways.
    except (AssertionError, AttributeError, IndexError, ValueError):
        raise FileError(file, "it is not valid RDF, or is cut short") from None
    return statements


def _plain_xml(file: str, text: str) -> str:
    """The document with no DTD. libxml2 expands its own entities, within limits, and no others."""
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, encoding="utf-8")
    try:
        root = etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise FileError(file, f"it is not valid XML: {error.msg}", error.lineno) from None
    if str(SKOS) not in {uri for element in root.iter("{*}*") for uri in element.nsmap.values()}:
        raise FileError(file, "it is XML or HTML, but not SKOS")
    return etree.tostring(root, encoding="unicode")


def _is_a_grouping(facts: dict[Node, list[Node]]) -> bool:
    groupings = {SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection, OWL.Ontology}
    return bool(facts[SKOS.hasTopConcept]) or not groupings.isdisjoint(facts[RDF.type])


def _id(node: Node) -> str:
    return str(node).removeprefix(f"{_BASE}#").removeprefix(_BASE)


def _language(node: Node) -> str | None:
    return node.language if isinstance(node, Literal) else None


def _text(values: list[Node], languages: list[str]) -> str:
    texts = {_language(value): str(value) for value in values if isinstance(value, Literal)}
    return next((texts[tag] for tag in (*languages, None) if tag in texts), "")
