"""Pictures, sound and video, each in one format and without the metadata that may name a system."""

import io
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from howsure._core.checks import needed
from howsure._core.data.images import READING_FAULTS, opened
from howsure._core.errors import InputError
from howsure._core.wording import printable

LONGEST_SIDE = 2048


def plain_png(path: Path) -> tuple[bytes, tuple[int, int]]:
    """Upright, in sRGB and on white. Also gives its size."""
    pillow, colours = (needed(f"PIL.{name}", "Studies of images") for name in ("Image", "ImageCms"))
    try:
        original = opened(path)
        image = original.convert("RGBA")
    except READING_FAULTS as fault:
        raise InputError(
            f"{printable(str(path))} cannot be read as an image ({printable(str(fault))}). Give a "
            "PNG, JPEG, WebP, GIF, BMP or TIFF file."
        ) from fault
    if profile := original.info.get("icc_profile"):
        with suppress(colours.PyCMSError):  # Browsers, too, ignore a profile that does not fit.
            srgb, mode = colours.createProfile("sRGB"), "RGBA" if original.mode == "RGBA" else "RGB"
            converted = colours.profileToProfile(
                original, io.BytesIO(profile), srgb, outputMode=mode
            )
            image = converted.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), pillow.Resampling.LANCZOS)
    page, content = pillow.new("RGB", image.size, "white"), io.BytesIO()
    page.paste(image, mask=image)
    page.save(content, "PNG", compress_level=3)
    return content.getvalue(), page.size


_RATE = 48_000
# No playlists, which would open other files or addresses.
_FORMATS = {"format_whitelist": "wav,mp3,flac,ogg,aac,aiff,mov,matroska,avi,gif"}
_TURNS = {90: ["cclock"], 180: ["clock", "clock"], 270: ["clock"]}


def plain_clip(path: Path, kind: str) -> bytes:
    """Audio as FLAC at 48 kHz, and video as H.264 in MP4."""
    av = needed("av", "Studies of audio and video")
    form, options = ("flac", {}) if kind == "audio" else ("mp4", {"movflags": "faststart"})
    try:
        with tempfile.TemporaryDirectory() as folder, path.open("rb") as file:
            draft = Path(folder, "clip")
            with (
                av.open(file, options=_FORMATS) as source,
                av.open(str(draft), "w", form, container_options=options) as target,
            ):
                if getattr(source.streams, kind) and _encode(av, source, target, kind):
                    target.close()
                    return draft.read_bytes()
        reason = f"it has no {kind}"
    except (av.FFmpegError, OSError, ValueError) as fault:
        reason = str(getattr(fault, "strerror", fault))
    usual = "WAV, MP3, FLAC, Ogg or M4A" if kind == "audio" else "MP4, WebM, MOV, AVI or GIF"
    raise InputError(
        f"{printable(str(path))} cannot be read as {kind} ({printable(reason)}). Give {usual}."
    )


def _encode(av: Any, source: Any, target: Any, kind: str) -> bool:
    """Whether there was anything to play."""
    outputs, graph, has_frames = {}, None, False
    for sound in source.streams.audio[:1]:
        layout = "mono" if sound.channels == 1 else "stereo"
        codec = "flac" if kind == "audio" else "aac"
        outputs[sound] = target.add_stream(codec, _RATE, layout=layout, bit_rate=192_000)
    for film in source.streams.video[: kind == "video"]:
        # Every stream's size must be known before the first packet is written.
        if (first := next(source.decode(film), None)) is None:
            return False
        source.seek(0)
        graph = _upright(av, film, first)
        graph.push(first)
        shown, graph = graph.pull(), _upright(av, film, first)
        own = target.add_stream("libx264", film.guessed_rate, {"crf": "16", "preset": "veryfast"})
        own.width, own.height, own.codec_context.time_base = (
            shown.width,
            shown.height,
            film.time_base,
        )
        own.colorspace = own.color_primaries = own.color_trc = own.color_range = 1  # BT.709
        outputs[film] = own
    for packet in source.demux(*outputs):
        for frame in packet.decode():
            if graph is not None and packet.stream.type == "video":
                graph.push(frame)
                frame = graph.pull()
                frame.pict_type = 0  # The encoder chooses its own key frames.
            target.mux(outputs[packet.stream].encode(frame))
            has_frames = True
    for each in outputs.values():
        target.mux(each.encode())
    return has_frames


def _upright(av: Any, film: Any, frame: Any) -> Any:
    """Also with square pixels, and the even sides and the colours that every browser plays."""
    graph, wide = av.filter.Graph(), float(film.sample_aspect_ratio or 1)
    size = f"2*ceil(iw*{wide}/2):2*ceil(ih/2):out_color_matrix=bt709:out_range=tv"
    graph.link_nodes(
        graph.add_buffer(template=film),
        graph.add("scale", size),
        graph.add("format", "yuv420p"),
        *(graph.add("transpose", each) for each in _TURNS.get(frame.rotation % 360, [])),
        graph.add("buffersink"),
    ).configure()
    return graph
