import Foundation

/// The disk format: one file for the replies of one URL. The manual describes it.
enum CacheFile {
    static let suffix: String = ".martlet-cache"
    private static let signature: String = "martlet-cache 1 "

    static func name(for url: String) -> String { SHA256.hex(of: url.utf8) + suffix }

    /// The reply as it may go to disk; nil if it holds a secret that it cannot do without.
    static func withoutSecrets(_ stored: StoredResponse, key: CacheKey) -> StoredResponse? {
        var headers: Request.Headers = stored.headers
        headers.removeAll { $0 == "set-cookie" || $0 == "authentication-info" }
        let text = Data(headers.map(\.value).joined(separator: "\n").utf8)
        let repeatsOne: Bool = key.secrets.map { Data($0.utf8) }.contains {
            text.range(of: $0) != nil || stored.data.range(of: $0) != nil
        }
        guard !repeatsOne, !headers.contains(where: { key.isSecret($0.name) }) else { return nil }
        return StoredResponse(
            statusCode: stored.statusCode, headers: headers, data: stored.data, selector: stored.selector,
            requested: stored.requested, received: stored.received)
    }

    static func encode(_ replies: [StoredResponse], name: String) -> Data {
        let records: [JSON] = replies.map { reply in
            [
                "status": JSON(reply.statusCode),
                "headers": JSON(reply.headers.map { [JSON($0.name), JSON($0.value)] }),
                "selector": JSON(reply.selector), "requested": JSON(reply.requested.timeIntervalSince1970),
                "received": JSON(reply.received.timeIntervalSince1970), "length": JSON(reply.data.count),
            ]
        }
        let index: JSON = ["name": JSON(name), "replies": JSON(records)]
        let content: Data = replies.reduce(into: Data("\(index)\n".utf8)) { $0.append($1.data) }
        return Data("\(signature)\(checksum(content))\n".utf8) + content
    }

    /// Nil for a file that is damaged, misnamed, or of an unknown version.
    static func decode(_ file: Data, name: String) -> [StoredResponse]? {
        guard let first = file.prefix(64).firstIndex(of: 0x0A), case let content = file[first...].dropFirst(),
            file[..<first] == Data("\(signature)\(checksum(content))".utf8), let second = content.firstIndex(of: 0x0A),
            let index = try? JSONParser.parse(content[..<second]), index["name"].string == name
        else { return nil }
        var bodies: Data = content[second...].dropFirst()
        var replies: [StoredResponse] = []
        for record in index["replies"].array ?? [] {
            guard let status = record["status"].int, let selector = record["selector"].string,
                let requested = record["requested"].double, let received = record["received"].double,
                let length = record["length"].int, (0...bodies.count).contains(length)
            else { return nil }
            var headers = Request.Headers()
            for field in record["headers"].array ?? [] { headers.add(field[0].string ?? "", field[1].string ?? "") }
            replies.append(
                StoredResponse(
                    statusCode: status, headers: headers,
                    data: bodies.subdata(in: bodies.startIndex..<bodies.startIndex + length),
                    selector: selector, requested: Date(timeIntervalSince1970: requested),
                    received: Date(timeIntervalSince1970: received)))
            bodies = bodies.dropFirst(length)
        }
        return bodies.isEmpty ? replies : nil
    }

    private static let table: [UInt32] = (0..<256).map { byte in
        (0..<8).reduce(UInt32(byte)) { value, _ in value >> 1 ^ (value & 1 == 1 ? 0xEDB8_8320 : 0) }
    }

    /// CRC-32, as zlib has it. Foundation offers none.
    static func checksum(_ data: Data) -> UInt32 {
        let table: [UInt32] = table
        return ~data.withUnsafeBytes {
            $0.reduce(UInt32.max) { $0 >> 8 ^ table[Int(UInt8(truncatingIfNeeded: $0) ^ $1)] }
        }
    }
}
