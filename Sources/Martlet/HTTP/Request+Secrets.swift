import Foundation

extension Request {
    /// The shortest value that is masked without having a secret's name. A shorter value is most often an ordinary
    /// word.
    private static let shortestUnmarked = 12
    /// The shortest whole header value that is masked: long enough to skip `true`, and short enough to catch a PIN.
    private static let shortestHeaderValue = 6

    /// Supplies the fields of a compressed or multipart body, which cannot be read from the body's bytes.
    struct PackedFields: Sendable {
        let read: @Sendable () -> [BodyField]
    }

    typealias BodyField = Redaction.BodyField

    /// The request's secrets: the headers, query fields and body fields whose names `isSecret` picks, however short, and
    /// the values and parts of its other masked headers, but for very short ones and those of the headers in `names`.
    public func secrets(isSecret: (String) -> Bool, keeping names: [String]) -> [String] {
        let inBody: [String] = bodyFields.compactMap { path, value in
            guard let text = value.string ?? value.numberText else { return nil }
            if isSecret(path.last ?? "") { return text }
            return text.utf8.count >= Self.shortestUnmarked && path.contains(where: isSecret) ? text : nil
        }
        let earlier: [String]? = context[Redirected.self]?.first.secrets(isSecret: isSecret, keeping: names)
        return Redaction.secrets(in: url, headers: headers, shortest: 1, isSecret: isSecret)
            + headerSecrets(keeping: names) + inBody + (earlier ?? [])
    }

    /// The values of the headers that are masked, and their parts.
    func headerSecrets(keeping names: [String]) -> [String] {
        headers.flatMap { name, value -> [String] in
            guard Redaction.isSecretHeader(name, ofResponse: false), !names.contains(where: name.equalsIgnoringCase)
            else { return [] }
            let (scheme, rest) = value.cut(at: " ")
            var secrets = [rest ?? value].filter { $0.utf8.count >= Self.shortestHeaderValue }
            let parts: [Substring] = value.split { " ,;:=\"".contains($0) }
            secrets += parts.filter { $0.count >= Self.shortestUnmarked }.map(String.init)
            if scheme.equalsIgnoringCase("Basic"), let pair = Data(base64Encoded: rest ?? "") {
                // Some APIs take their key as the user.
                let (user, password) = String(utf8: pair).cut(at: ":")
                secrets += [password ?? "", String(utf8: (password ?? "").percentDecodedBytes)]
                if user.utf8.count >= Self.shortestUnmarked || password?.isEmpty != false { secrets.append(user) }
            }
            return secrets.filter { !origin.contains($0) }
        }
    }

    /// Every value that a log or an error must not repeat: the secrets, and the query's long fields and values.
    public func valuesToMask(keeping names: [String] = []) -> [String] {
        func isOpen(_ name: String) -> Bool { names.contains(where: name.equalsIgnoringCase) }
        let query = url.rawQuery
        let written = query.pieces(separatedBy: "&").filter {
            $0.utf8.count >= Redaction.shortestSecret && $0.contains("=") && !isOpen($0.formFields.first?.name ?? "")
        }
        let values = query.formFields.filter { !isOpen($0.name) }.map(\.value)
        return secrets(isSecret: { Redaction.isSecret($0) && !isOpen($0) }, keeping: names) + written
            + values.filter { $0.utf8.count >= Self.shortestUnmarked }
    }

    /// The URL as it may be shown. After a redirect, a server may have put a secret in its path.
    @inline(never)
    public func redactedURL(keeping names: [String] = []) -> String {
        let shown = Redaction.url(url.absoluteString, keeping: names)
        return context[Redirected.self].map { Redaction.masking($0.first.valuesToMask(keeping: names), in: shown) }
            ?? shown
    }

    /// A copy with only what ``valuesToMask(keeping:)`` reads, so that an error can keep it without retaining a stream
    /// or a large body.
    var keptForMasking: Request {
        var kept = Request(method, url: url, headers: headers, body: Body(smallBody))
        kept.record = record
        kept.context[ReadableNames.self] = context[ReadableNames.self]
        kept.context[Redirected.self] = context[Redirected.self]
        kept.context[PackedFields.self] = context[PackedFields.self]
        return kept
    }

    var bodyFields: [BodyField] { context[PackedFields.self]?.read() ?? plainFields + elements }

    private var smallBody: Data {
        body?.inMemory.flatMap { $0.count <= Redaction.largestSearchedBody ? $0 : nil } ?? Data()
    }

    private var plainFields: [BodyField] { Redaction.fields(ofBody: smallBody, mediaType: headers.mediaType) }

    /// The fields of an XML body: each tag's name, with the text that follows the tag.
    private var elements: [BodyField] {
        guard smallBody.first == UInt8(ascii: "<") else { return [] }
        return String(utf8: smallBody).pieces(separatedBy: "<").map { piece in
            let (tag, text) = piece.cut(at: ">")
            return ([tag.cut(at: " ").head], JSON(text?.trimmed ?? ""))
        }
    }
}
