import Foundation

/// The disk format: one file for the responses of one URL. The manual describes it.
///
/// A line with a signature and a checksum is followed by a line of JSON, the index, and then by the bodies.
enum CacheFile {
    static let suffix: String = ".martlet-cache"
    private static let signature: String = "martlet-cache 1 "
    private static let maxFirstLineLength: Int = 64

    static func name(for url: String) -> String { SHA256.hex(of: url.utf8) + suffix }

    /// The response as it may go to disk, without its cookies. Nil if it holds any other secret, or repeats one of the
    /// request's.
    static func withoutSecrets(_ stored: StoredResponse, key: CacheKey) -> StoredResponse? {
        var headers: Request.Headers = stored.headers
        headers.removeAll { $0 == "set-cookie" || $0 == "authentication-info" }
        let headerValues = Data(headers.map(\.value).joined(separator: "\n").utf8)
        let repeatsSecret: Bool = key.secrets.map { Data($0.utf8) }.contains { secret in
            headerValues.range(of: secret) != nil || stored.data.range(of: secret) != nil
        }
        guard !repeatsSecret, !headers.contains(where: { key.isSecret($0.name) }) else { return nil }
        return StoredResponse(
            statusCode: stored.statusCode, headers: headers, data: stored.data, selector: stored.selector,
            requested: stored.requested, received: stored.received)
    }

    static func encode(_ responses: [StoredResponse], name: String) -> Data {
        let records: [JSON] = responses.map { response in
            [
                "status": JSON(response.statusCode),
                "headers": JSON(response.headers.map { [JSON($0.name), JSON($0.value)] }),
                "selector": JSON(response.selector),
                "requested": JSON(response.requested.timeIntervalSince1970),
                "received": JSON(response.received.timeIntervalSince1970),
                "length": JSON(response.data.count),
            ]
        }
        let index: JSON = ["name": JSON(name), "replies": JSON(records)]
        let content: Data = responses.reduce(into: Data("\(index)\n".utf8)) { $0.append($1.data) }
        return Data("\(signature)\(checksum(content))\n".utf8) + content
    }

    /// Nil for a file that is damaged, misnamed, or of an unknown version.
    static func decode(_ file: Data, name: String) -> [StoredResponse]? {
        guard let firstLineEnd = file.prefix(maxFirstLineLength).firstIndex(of: UInt8(ascii: "\n")) else { return nil }
        let content: Data = file[firstLineEnd...].dropFirst()
        guard file[..<firstLineEnd] == Data("\(signature)\(checksum(content))".utf8) else { return nil }
        guard let indexEnd = content.firstIndex(of: UInt8(ascii: "\n")) else { return nil }
        guard let index = try? JSON.parse(content[..<indexEnd]), index["name"].string == name else { return nil }
        var bodies: Data = content[indexEnd...].dropFirst()
        var responses: [StoredResponse] = []
        for record in index["replies"].array ?? [] {
            guard let length = record["length"].int, (0...bodies.count).contains(length) else { return nil }
            let body: Data = bodies.subdata(in: bodies.startIndex..<bodies.startIndex + length)
            guard let response = response(from: record, body: body) else { return nil }
            responses.append(response)
            bodies = bodies.dropFirst(length)
        }
        return bodies.isEmpty ? responses : nil
    }

    private static func response(from record: JSON, body: Data) -> StoredResponse? {
        guard let status = record["status"].int, let selector = record["selector"].string,
            let requested = record["requested"].double, let received = record["received"].double
        else { return nil }
        var headers = Request.Headers()
        for field in record["headers"].array ?? [] { headers.add(field[0].string ?? "", field[1].string ?? "") }
        return StoredResponse(
            statusCode: status, headers: headers, data: body, selector: selector,
            requested: Date(timeIntervalSince1970: requested), received: Date(timeIntervalSince1970: received))
    }

    /// The CRC's remainder for each value of a byte.
    private static let crcTable: [UInt32] = (0..<256).map { byte in
        let polynomial: UInt32 = 0xEDB8_8320
        var remainder = UInt32(byte)
        for _ in 0..<8 {
            remainder = remainder & 1 == 1 ? (remainder >> 1) ^ polynomial : remainder >> 1
        }
        return remainder
    }

    /// CRC-32, as zlib has it. Foundation offers none.
    static func checksum(_ data: Data) -> UInt32 {
        let table: [UInt32] = crcTable
        return data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var crc = UInt32.max
            for byte in bytes {
                let index = Int(UInt8(truncatingIfNeeded: crc) ^ byte)
                crc = (crc >> 8) ^ table[index]
            }
            return ~crc
        }
    }
}
