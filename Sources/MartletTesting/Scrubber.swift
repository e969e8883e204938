import Martlet

/// Takes the secrets out of an exchange, in such a way that a replayed request still finds its recording.
struct Scrubber: Codable, Sendable {
    /// Further names of headers and body fields to mask.
    let secretNames: [String]
    /// Names whose values are kept, whatever they look like.
    let openNames: [String]
    /// A request that is replayed from an older file is scrubbed by that file's rules, or it would not be found.
    var version = Recording.version

    private enum CodingKeys: CodingKey {
        case secretNames, openNames
    }

    private var usesVersion2Rules: Bool { version >= 2 }
    private var reading: Redaction.Reading { usesVersion2Rules ? .wide : .narrow }

    /// A number is a secret if its name has one of these endings. So `total_tokens` and `token_expiry` are not masked.
    private static let numericEndings = [
        "passcode", "password", "pwd", "secret", "token", "apikey", "accesskey", "authcode", "sessionid",
    ]

    private func isSecret(_ name: String) -> Bool { isSecret(name, byDefault: Redaction.looksSecret(name)) }

    private func isSecret(_ name: String, byDefault: Bool) -> Bool {
        if secretNames.contains(where: name.equalsIgnoringCase) { return true }
        return byDefault && !isOpen(name)
    }

    private func isOpen(_ name: String) -> Bool { openNames.contains(where: name.equalsIgnoringCase) }

    private func maskingJWTs(in text: String) -> String {
        version >= 3 ? Redaction.maskingJWTs(in: text, keeping: openNames) : text
    }

    private func isSecretNumber(_ name: String) -> Bool {
        guard usesVersion2Rules, isSecret(name) else { return false }
        let letters = name.lowercased().filter(\.isLetter)
        return secretNames.contains(where: name.equalsIgnoringCase)
            || Self.numericEndings.contains(where: letters.hasSuffix)
    }

    /// A secret query value is masked. Any other becomes a short digest, which tells page 1 from page 2.
    func url(_ text: String) -> String {
        let (head, query) = text.cut(at: "#").head.cut(at: "?")
        let path = maskingJWTs(in: Redaction.withoutUser(head))
        guard let query else { return path }
        let fields = query.pieces(separatedBy: "&").map { field in
            let (name, value) = field.cut(at: "=")
            if openNames.contains(String(utf8: name.percentDecodedBytes)) { return field }
            guard let value else { return Self.digest(name) }
            return name + "="
                + (isSecret(name) || maskingJWTs(in: value) != value ? Redaction.mask : Self.digest(value))
        }
        return path + "?" + fields.joined(separator: "&")
    }

    func message(_ request: Request) throws -> Recording.Message {
        let secretValues = secretValues(of: request)
        // Secrets in a response's links are masked, so mask the URL the same way. A request that follows such a link
        // then finds its recording.
        let target = masking(version >= 3 ? secretValues : [], in: url(request.url.absoluteString))
        var message = Recording.Message(method: request.method.rawValue, url: target)
        var headers = request.headers
        var body = try request.body?.data() ?? Data()
        if let boundary = headers[Request.Headers.contentType]?.fieldParameters()["boundary"], !boundary.isEmpty {
            headers[Request.Headers.contentType] = headers.mediaType
            body = scrubbed(multipart: body, boundary: boundary)
        }
        fill(&message, headers: headers, body: body, secretValues: secretValues)
        return message
    }

    func message(_ response: Response, to request: Request) -> Recording.Message {
        var headers = response.headers
        // The body is stored as the transport gave it, and its length may change.
        headers["Transfer-Encoding"] = nil
        if request.decompresses(response) { headers["Content-Encoding"] = nil }
        if request.method != .HEAD { headers[Request.Headers.contentLength] = nil }
        var message = Recording.Message(status: response.statusCode)
        let secretValues = secretValues(of: request)
        fill(&message, headers: headers, body: response.data, secretValues: secretValues)
        if !response.trailers.isEmpty {
            message.trailers = lines(of: response.trailers, isResponse: true, secretValues: secretValues)
        }
        return message
    }

    /// A link that was scrubbed in a response comes back as a request, so a digest is left as it is.
    private static func digest(_ value: String) -> String {
        if value.isEmpty || value.hasPrefix(Redaction.mask) { return value }
        return Redaction.mask + "-" + SHA256.hex(of: value.percentDecodedBytes).prefix(8)
    }

    private func secretValues(of request: Request) -> [String] {
        guard version >= 3 else {
            let body = usesVersion2Rules ? request.body?.inMemory ?? Data() : Data()
            let inBody = Redaction.fields(ofBody: body, mediaType: request.headers.mediaType)
                .filter { isSecret($0.names.last ?? "") }.compactMap(\.value.string)
                .filter { $0.utf8.count >= Redaction.shortestSecret }
            return Redaction.secrets(in: request.url, headers: request.headers, isSecret: isSecret) + inBody
        }
        let secrets = request.secrets(isSecret: isSecret, keeping: openNames)
        return Redaction.escapedForms(of: secrets.filter { $0.utf8.count >= Redaction.shortestSecret })
    }

    private func masking(_ secretValues: [String], in text: String) -> String {
        secretValues.reduce(maskingJWTs(in: text)) { text, secret in
            version >= 3 ? text.masking(secret: secret) : text.replacingOccurrences(of: secret, with: Redaction.mask)
        }
    }

    private func lines(of fields: Request.Headers, isResponse: Bool, secretValues: [String]) -> [String] {
        fields.map { name, value in
            // A cookie keeps its name and attributes, so that a replayed session has the same shape.
            if name.equalsIgnoringCase("Set-Cookie") {
                let attributes = value.cut(at: ";").tail.map { ";" + $0 } ?? ""
                return "\(name): \(value.cut(at: "=").head)=\(Redaction.mask)\(attributes)"
            }
            if isSecret(name, byDefault: Redaction.isSecretHeader(name, ofResponse: isResponse)) {
                return "\(name): \(Redaction.mask)"
            }
            return "\(name): "
                + (isOpen(name) || name.equalsIgnoringCase("Content-Type")
                    ? value : masking(secretValues, in: Redaction.links(name, value, url: url)))
        }
    }

    private func fill(_ message: inout Recording.Message, headers: Request.Headers, body: Data, secretValues: [String])
    {
        message.headers = lines(of: headers, isResponse: message.status != nil, secretValues: secretValues)
        guard !body.isEmpty else { return }
        func scrubbed(_ text: String) -> String {
            masking(secretValues, in: maskingNested(in: maskingFields(in: text)))
        }
        let utf8: String? = String(validUTF8: body)
        if usesVersion2Rules, utf8 == nil || body.contains(0), let text = Self.text(of: body, headers: headers) {
            let clean = scrubbed(text)
            // A byte-order mark wins over the charset that the headers name.
            if clean != text { return message.text = "\u{FEFF}" + clean }
        }
        if let utf8 { message.text = scrubbed(utf8) } else { message.base64 = body.base64EncodedString() }
    }

    /// A body that is text, but not in UTF-8.
    private static func text(of body: Data, headers: Request.Headers) -> String? {
        let response = Response(headers: headers, url: URL(fileURLWithPath: "/"), data: body)
        if let json = try? response.json() { return json.description }
        let looksBinary = body.contains(0) && headers.mediaType?.hasPrefix("text/") != true
        return (try? response.text()) ?? (looksBinary ? nil : try? response.text(charset: "latin1"))
    }

    private func maskingFields(in text: String) -> String {
        guard let json = try? JSON(data: Data(text.utf8)) else {
            return Redaction.fields(in: text, as: reading, isSecret: isSecret)
        }
        let clean = scrubbed(json, isSecret: false)
        return clean == json ? text : clean.description
    }

    private func maskingNested(in text: String) -> String {
        usesVersion2Rules ? Redaction.Nested(isSecret: isSecret, url: url, fields: maskingFields).masked(text) : text
    }

    /// The multipart body with a fixed boundary in place of the random one, and with the parts that have secret names
    /// masked.
    private func scrubbed(multipart body: Data, boundary: String) -> Data {
        var rest = body
        var result = Data()
        while let mark = rest.range(of: Data("--\(boundary)".utf8)) {
            var part = rest[..<mark.lowerBound]
            if let gap = part.range(of: Data("\r\n\r\n".utf8)) {
                let disposition = String(utf8: part[..<gap.lowerBound]).trimmed.cut(at: "\r").head
                let name = disposition.fieldParameters()["name"]
                let content = part[gap.upperBound...]
                let clean: String? =
                    isSecret(name ?? "")
                    ? Redaction.mask + "\r\n"
                    : String(validUTF8: content).map {
                        let text = maskingNested(in: Redaction.fields(in: $0, as: reading, isSecret: isSecret))
                        return isOpen(name ?? "") ? text : maskingJWTs(in: text)
                    }
                part = part[..<gap.upperBound] + (clean.map { Data($0.utf8) } ?? content)
            }
            result += part + Data("--BOUNDARY".utf8)
            rest = rest[mark.upperBound...]
        }
        return result + rest
    }

    /// A secret string is masked and a secret number becomes 0, so that models still decode.
    private func scrubbed(_ json: JSON, isSecret: Bool) -> JSON {
        if let members = json.objectMembers {
            return JSON(
                members: members.map { key, value in
                    if isSecretNumber(key) {
                        if value.double != nil { return (key, 0) }
                        if value[0].double != nil { return (key, JSON(value.map { _ in 0 })) }
                    }
                    return (key, scrubbed(value, isSecret: isSecret || self.isSecret(key)))
                })
        }
        if let array = json.array { return JSON(array.map { scrubbed($0, isSecret: isSecret) }) }
        return isSecret && json.string?.isEmpty == false ? JSON(Redaction.mask) : json
    }
}
