extension Request.Headers {
    /// The fields as they may be shown, with those that the user has named left as they are.
    func redacted(keeping names: [String] = [], masking secrets: [String] = []) -> [Field] {
        map { name, value in
            if names.contains(where: name.equalsIgnoringCase) { return (name, value) }
            if Redaction.hidesHeader(name, ofResponse: isOfResponse) { return (name, Redaction.mask) }
            return (name, Redaction.masking(secrets, in: Redaction.links(name, value, url: Redaction.url)))
        }
    }

    static func lines(_ fields: [Field]) -> String {
        fields.map { "\($0.name): \($0.value)".printable }.joined(separator: "\n")
    }
}
