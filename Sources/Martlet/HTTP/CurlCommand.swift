import Foundation

extension Request {
    /// A shell command that sends this request with curl. Every argument is quoted.
    ///
    /// Unless `redacted` is false, it masks query values, headers that are not known to be harmless, and body fields
    /// that look like secrets. The values of the headers and query parameters in `names` stay readable.
    public func curlCommand(redacted: Bool = true, keeping names: [String] = []) -> String {
        var words = ["curl", "--globoff"]
        if decompression != false { words.append("--compressed") }
        if followsRedirects { words.append("--location") }
        if method == .HEAD {
            words.append("--head")
        } else if method != (body == nil ? .GET : .POST) {
            words += ["--request", Self.quoted(method.rawValue)]
        }
        for (name, value) in redacted ? headers.redacted(keeping: names) : Array(headers) {
            // To curl, an argument that starts with "@" names a file.
            let name = name.isToken ? name : name.percentEncoded
            words += ["--header", Self.quoted(value.isEmpty ? name + ";" : "\(name): \(value.printable)")]
        }
        var note = ""
        if let text = body?.inMemory.flatMap({ String(validUTF8: $0) }), !text.utf8.contains(0) {
            let shown = redacted ? Redaction.text(text, masking: headerSecrets(keeping: names)) : text
            words += ["--data-raw", Self.quoted(shown)]
        } else if let body {
            words += ["--data-binary", "@body"]
            let size = body.knownLength.map { "\($0) " } ?? ""
            note = " # the file \"body\" must hold the \(size)bytes to send"
        }
        words += ["--url", Self.quoted(redacted ? redactedURL(keeping: names) : url.absoluteString)]
        return words.joined(separator: " ") + note
    }

    private static func quoted(_ text: String) -> String {
        "'" + text.pieces(separatedBy: "'").joined(separator: "'\\''") + "'"
    }
}
