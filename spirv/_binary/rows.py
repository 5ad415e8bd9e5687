"""Rows that the extension fills for a scan."""

from __future__ import annotations

from dataclasses import dataclass

from .._support.records import record


@record
@dataclass(slots=True)
class DescriptorRow:
    """`count` is 0 if unbounded, and None if only evaluating constants can tell."""

    name: str
    type_name: str
    type_id: int
    set: int | None
    binding: int | None
    descriptor_type: int
    count: int | None
