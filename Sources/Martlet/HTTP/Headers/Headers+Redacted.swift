extension Request.Headers {
    /// The fields as they may be shown, with those that the user has named left as they are.
    func redacted(keeping names: [String] = [], masking secrets: [String] = []) -> [Field] {
        map { name, value in
            if names.contains(where: name.equalsIgnoringCase) { return (name, value) }
            if Redaction.isSecretHeader(name, ofResponse: isOfResponse) { return (name, Redaction.mask) }
            return (name, Redaction.masking(secrets, in: Redaction.links(name, value, url: Redaction.url)))
        }
    }

    /// One field a line, masked as ``description`` is. The named fields are shown, and the secrets are masked anywhere.
    public func redactedText(keeping names: [String] = [], masking secrets: [String] = []) -> String {
        redacted(keeping: names, masking: secrets).map { "\($0.name): \($0.value)".printable }.joined(separator: "\n")
    }
}
