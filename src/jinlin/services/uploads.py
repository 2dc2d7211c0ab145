"""Store uploaded files in the workspace, without overwriting or duplicating any."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from jinlin.io.atomic import make_temporary_path
from jinlin.services.workspace import Workspace, iter_numbered_paths

UPLOADS_DIRECTORY = "uploads"


def save_uploads(workspace: Workspace, files: Sequence[tuple[str, IO[bytes]]]) -> str:
    """Store one file, or several files as a directory.

    Args:
        workspace: Where to store them.
        files: The file name and the content of each upload.

    Returns:
        The name of the file, of the directory, or of the only Shapefile in it. An earlier upload with the
        same name and content is reused.
    """
    uploads_directory = workspace.resolve_path(UPLOADS_DIRECTORY)
    staging_directory = make_temporary_path(uploads_directory / "upload")
    staging_directory.mkdir()
    try:
        paths = [_write_upload(staging_directory, name, stream) for name, stream in files]
        source, name = (paths[0], paths[0].name) if len(paths) == 1 else (staging_directory, paths[0].stem)
        with workspace.write_lock:
            for target in iter_numbered_paths(uploads_directory, name):
                if not os.path.lexists(target):
                    source.rename(target)
                    break
                if _has_same_content(source, target):
                    break
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
    shapefiles = list(target.glob("*.shp"))
    return workspace.get_name(shapefiles[0] if len(shapefiles) == 1 else target)


def _write_upload(directory: Path, name: str, stream: IO[bytes]) -> Path:
    path = next(path for path in iter_numbered_paths(directory, name) if not path.exists())
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path


def _has_same_content(source: Path, target: Path) -> bool:
    if not (source.is_dir() and target.is_dir()):
        return filecmp.cmp(source, target, shallow=False)
    names = sorted({path.name for directory in (source, target) for path in directory.iterdir()})
    return filecmp.cmpfiles(source, target, names, shallow=False)[0] == names
