import Foundation

/// A `multipart/form-data` body (RFC 7578). Files are read as they are sent, with no temporary copy.
///
/// Appending never fails; a missing file or a bad content type fails the request.
public struct MultipartForm: Sendable {
    private enum Content: Sendable {
        case data(Data)
        case file(URL)
        case json(Request.Payload)
    }

    private struct Part: Sendable {
        let name: String
        var fileName: String?
        var contentType: String?
        let content: Content
    }

    private var parts: [Part] = []

    var names: [String] { parts.map(\.name) }

    var textFields: [Request.BodyField] {
        parts.compactMap { part in
            guard part.contentType == nil, case .data(let data) = part.content else { return nil }
            return ([part.name], JSON(String(utf8: data)))
        }
    }

    /// A form with no parts.
    public init() {}

    /// Adds a text field.
    public mutating func append(_ text: String, name: String) {
        parts.append(Part(name: name, content: .data(Data(text.utf8))))
    }

    /// Adds bytes. Servers take a part for a file only if it has a file name, whose extension gives the default type.
    public mutating func append(_ data: Data, name: String, fileName: String? = nil, contentType: String? = nil) {
        let type = contentType ?? MediaTypes.type(ofFileNamed: fileName ?? "")
        parts.append(Part(name: name, fileName: fileName, contentType: type, content: .data(data)))
    }

    /// Adds a file, by default under its own name and with the type of its extension.
    public mutating func append(file: URL, name: String, fileName: String? = nil, contentType: String? = nil) {
        let fileName = fileName ?? file.lastPathComponent
        let type: String = contentType ?? MediaTypes.type(ofFileNamed: fileName)
        parts.append(Part(name: name, fileName: fileName, contentType: type, content: .file(file)))
    }

    /// Adds a dictionary as JSON.
    public mutating func append(json object: [String: Any?], name: String) {
        parts.append(Part(name: name, contentType: Request.ContentType.json, content: .json(.init(value: object))))
    }

    /// Adds a model or a ``JSON`` value as JSON, by the service's rules.
    @_disfavoredOverload
    public mutating func append(json model: some Encodable, name: String) {
        parts.append(Part(name: name, contentType: Request.ContentType.json, content: .json(.init(value: model))))
    }

    /// `boundary` must be unguessable, since files are not searched for it.
    func body(boundary: String, coding: JSONCoding) throws -> Request.Body {
        var segments: [Request.Body.Segment] = []
        for part in parts {
            var head = "--\(boundary)\r\nContent-Disposition: form-data; name=\(Self.quoted(part.name))"
            if let fileName = part.fileName { head += "; filename=\(Self.quoted(fileName))" }
            if let type = part.contentType?.trimmed {
                guard !type.utf8.contains(where: \.isControl) else {
                    throw ServiceError.invalid(
                        "The content type of the part \(part.name.printable) holds a control character")
                }
                head += "\r\nContent-Type: " + type
            }
            segments.append(.data(Data((head + "\r\n\r\n").utf8)))
            switch part.content {
            case .data(let data): segments.append(.data(data))
            case .file(let url): segments.append(try Request.Body.segment(of: url, range: nil))
            case .json(let payload):
                segments.append(.data(try ParameterTree.data(from: payload.value, coding: coding)))
            }
            segments.append(.data(Data("\r\n".utf8)))
        }
        return Request.Body(segments: segments + [.data(Data("--\(boundary)--\r\n".utf8))])
    }

    /// Escapes as browsers do. Backslashes are escaped too, because some servers would read one as escaping the closing
    /// quote.
    private static func quoted(_ text: String) -> String {
        var bytes: [UInt8] = []
        for byte in text.utf8 {
            if byte.isControl || byte.isOne(of: "\"\\") { bytes.appendEscape(byte) } else { bytes.append(byte) }
        }
        return "\"" + String(utf8: bytes) + "\""
    }
}
