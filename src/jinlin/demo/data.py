"""Write the demo's synthetic input files."""

from pathlib import Path

from jinlin.core.errors import InputError
from jinlin.demo.abstracts import write_abstracts
from jinlin.demo.reviews import write_reviews
from jinlin.demo.sources import make_sample
from jinlin.io.atomic import check_output
from jinlin.io.export import write_table

_OUTPUT_NAMES = ("data", "places", "places-merged", "places-changes", "words", "vectors", "vectors-cbow")
# A directory with this exact file is an earlier run of the demo, from any release, and may be overwritten.
_MARKER_NAME = "README.txt"
_MARKER_CONTENT = (
    b"jinlin demo made up everything in this folder. No place, review or finding in it is real.\n"
)


def write_data(output_directory: Path) -> Path:
    """Write the synthetic city, reviews and abstracts.

    Args:
        output_directory: The directory that will also hold the demo's models. It is created if necessary.

    Returns:
        The `data` subdirectory, which holds the files.

    Raises:
        InputError: The demo would overwrite something that it did not write.
    """
    data_directory = output_directory / "data"
    check_output(data_directory)
    marker_path = data_directory / _MARKER_NAME
    is_rerun = marker_path.is_file() and marker_path.read_bytes() == _MARKER_CONTENT
    existing_paths = [output_directory / name for name in _OUTPUT_NAMES if (output_directory / name).exists()]
    if existing_paths and not is_rerun:
        raise InputError(
            "The demo would overwrite {path}", "Set {@output} to a new directory.", path=existing_paths[0]
        )
    data_directory.mkdir(parents=True, exist_ok=True)
    marker_path.write_bytes(_MARKER_CONTENT)
    for name, table in make_sample(has_third_source=True, has_later_snapshot=True).items():
        write_table(table, data_directory / name)
    write_reviews(data_directory / "reviews.txt")
    write_abstracts(data_directory / "abstracts.xml.gz")
    return data_directory
