import Foundation

extension Request {
    /// A shell command that sends this request with curl. Every argument is quoted.
    ///
    /// Unless `redacted` is false, query values are masked, and so are headers and body fields that look like secrets.
    public func curlCommand(redacted: Bool = true) -> String {
        var words: [String] = ["curl", "--globoff"]
        if decompression != false { words.append("--compressed") }
        if followsRedirects { words.append("--location") }
        if method == .HEAD {
            words.append("--head")
        } else if method != (body == nil ? .GET : .POST) {
            words += ["--request", Self.quoted(method.rawValue)]
        }
        for (name, value) in headers {
            // To curl, an argument that starts with "@" names a file.
            let name: String = name.isToken ? name : name.percentEncoded
            let shown: String = redacted ? Redaction.header(name, value) : value
            words += ["--header", Self.quoted(shown.isEmpty ? name + ";" : "\(name): \(shown.printable)")]
        }
        var note: String = ""
        if let text = body?.inMemory.flatMap({ String(validUTF8: $0) }), !text.utf8.contains(0) {
            words += ["--data-raw", Self.quoted(redacted ? Redaction.text(text) : text)]
        } else if let body {
            words += ["--data-binary", "@body"]
            let size: String = body.knownLength.map { "\($0) " } ?? ""
            note = " # the file \"body\" must hold the \(size)bytes to send"
        }
        words += ["--url", Self.quoted(redacted ? Redaction.url(url.absoluteString) : url.absoluteString)]
        return words.joined(separator: " ") + note
    }

    private static func quoted(_ text: String) -> String {
        "'" + text.pieces(separatedBy: "'").joined(separator: "'\\''") + "'"
    }
}
