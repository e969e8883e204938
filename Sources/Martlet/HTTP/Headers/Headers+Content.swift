import Foundation

extension Request.Headers {
    /// The content type without its parameters, in lower case.
    public var mediaType: String? { values(for: Self.contentType).last?.cut(at: ";").head.trimmed.lowercased() }

    /// The content type's `charset` parameter.
    public var charset: String? {
        guard let type = values(for: Self.contentType).last, type.utf8.contains(UInt8(ascii: ";")) else { return nil }
        return type.fieldParameters()["charset"]
    }

    /// The charset to read this body in, or this part of it.
    func charset(of data: Data) -> String? {
        let label: String? = charset
        return label != nil && describesJSON ? Charset.label(label, forJSON: data) : label
    }

    /// One document, or one on each line.
    var describesJSON: Bool { mediaType?.contains("json") == true }

    /// Many servers call a `.gz` file gzip in both headers, though it is compressed only once.
    var describesGzipFile: Bool {
        let codings: [String] = contentCodings
        guard codings == ["gzip"] || codings == ["x-gzip"] else { return false }
        return mediaType == "application/gzip" || mediaType == "application/x-gzip"
    }

    static let knownCodings: Set<String> = ["gzip", "x-gzip", "deflate", "br", "zstd"]

    /// The codings that the body was sent in, outermost last. S3 keeps `aws-chunked` from an upload that it has undone.
    var contentCodings: [String] {
        self["Content-Encoding"]?.lowercased().listItems().filter { $0 != "identity" && $0 != "aws-chunked" } ?? []
    }
}
