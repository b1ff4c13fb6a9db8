"""Writing a file so that a kill or a full disk leaves the old one whole."""

from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file, and then replace it in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
