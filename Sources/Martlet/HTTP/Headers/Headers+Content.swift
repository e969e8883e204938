import Foundation

extension Request.Headers {
    /// The content type without its parameters, in lower case.
    public var mediaType: String? { lastValue(for: Self.contentType)?.cut(at: ";").head.trimmed.lowercased() }

    /// The content type's `charset` parameter.
    public var charset: String? {
        guard let type = lastValue(for: Self.contentType), type.utf8.contains(UInt8(ascii: ";")) else { return nil }
        return type.fieldParameters()["charset"]
    }

    /// The charset to read this body in, or this part of it.
    func charset(of data: Data) -> String? {
        let label: String? = charset
        return label != nil && describesJSON ? Charset.label(label, forJSON: data) : label
    }

    /// Whether the body is JSON or JSON Lines.
    var describesJSON: Bool { mediaType?.contains("json") == true }

    /// Many servers give a `.gz` file both a gzip `Content-Type` and a gzip `Content-Encoding`, though it is compressed
    /// only once.
    var describesGzipFile: Bool {
        let codings = contentCodings
        guard codings == ["gzip"] || codings == ["x-gzip"] else { return false }
        return mediaType == "application/gzip" || mediaType == "application/x-gzip"
    }

    static let knownCodings: Set<String> = ["gzip", "x-gzip", "deflate", "br", "zstd"]

    /// The codings that the body was sent in, outermost last. `aws-chunked` is ignored, because S3 still lists it after
    /// decoding the upload.
    var contentCodings: [String] {
        self["Content-Encoding"]?.lowercased().listItems().filter { $0 != "identity" && $0 != "aws-chunked" } ?? []
    }
}
