/// Content types by file extension. Linux's Foundation has no such table, and Apple's varies by version.
enum MediaTypes {
    private static let office = "application/vnd.openxmlformats-officedocument."

    private static let types: [String: String] = [
        "avif": "image/avif", "bmp": "image/bmp", "gif": "image/gif", "heic": "image/heic", "heif": "image/heif",
        "jpeg": "image/jpeg", "jpg": "image/jpeg", "png": "image/png", "svg": "image/svg+xml", "tif": "image/tiff",
        "tiff": "image/tiff", "webp": "image/webp",

        "aac": "audio/aac", "flac": "audio/flac", "m4a": "audio/mp4", "mp3": "audio/mpeg", "ogg": "audio/ogg",
        "wav": "audio/wav",

        "avi": "video/x-msvideo", "m4v": "video/mp4", "mkv": "video/x-matroska", "mov": "video/quicktime",
        "mp4": "video/mp4", "mpeg": "video/mpeg", "webm": "video/webm",

        "css": "text/css", "csv": "text/csv", "htm": "text/html", "html": "text/html", "ics": "text/calendar",
        "js": "text/javascript", "log": "text/plain", "md": "text/markdown", "tsv": "text/tab-separated-values",
        "txt": "text/plain",

        "doc": "application/msword", "docx": office + "wordprocessingml.document", "epub": "application/epub+zip",
        "gz": "application/gzip", "json": "application/json", "jsonl": "application/jsonl", "pdf": "application/pdf",
        "ppt": "application/vnd.ms-powerpoint", "pptx": office + "presentationml.presentation",
        "rtf": "application/rtf",
        "tar": "application/x-tar", "xls": "application/vnd.ms-excel", "xlsx": office + "spreadsheetml.sheet",
        "xml": "application/xml", "yaml": "application/yaml", "yml": "application/yaml", "zip": "application/zip",
    ]

    static func type(ofFileNamed name: String) -> String {
        name.pieces(separatedBy: ".").dropFirst().last.flatMap { types[$0.lowercased()] } ?? Request.ContentType.binary
    }
}
