import Foundation

/// The disk format, which the manual describes. A URL has a file for each of its responses, in numbered slots.
///
/// A line with a signature and a checksum is followed by a line of JSON, the index, and then by the body. The file in
/// slot 0 may hold several responses, as all of version 1 did.
enum CacheFile {
    static let suffix = ".martlet-cache"
    /// How many responses one URL may have, for different credentials or `Vary` headers.
    static let slots = 16

    private static let version = 3
    private static let maxFirstLineLength = 64
    /// How much of a file is read to find its index, and how much if that was not enough.
    private static let indexSizes = [4 << 10, 32 << 20]

    static func names(for url: String) -> [String] {
        let digest = SHA256.hex(of: url.utf8)
        return (0..<slots).map { $0 == 0 ? digest + suffix : "\(digest).\($0)\(suffix)" }
    }

    /// The file's first line and its index, which come before the body.
    static func head(for response: StoredResponse, name: String) -> Data {
        let headers: [JSON] = response.headers.map { name, value in
            response.headers.isLatin1(value) ? [JSON(name), JSON(value), "latin1"] : [JSON(name), JSON(value)]
        }
        let record: JSON = [
            "status": JSON(response.statusCode),
            "headers": JSON(headers),
            "selector": JSON(response.selector),
            "requested": JSON(response.requested.timeIntervalSince1970),
            "received": JSON(response.received.timeIntervalSince1970),
            "length": JSON(response.data.count),
        ]
        let index = Data("\(["name": JSON(name), "replies": [record]] as JSON)\n".utf8)
        return firstLine(version: version, checksum: checksum([index, response.data])) + [UInt8(ascii: "\n")] + index
    }

    /// A file's responses without their bodies, and without verifying the checksum. Empty if the file is not a cache
    /// file.
    static func heads(in file: File, name: String) -> [StoredResponse] {
        for size in indexSizes {
            guard let start = try? file.contents(upTo: size) else { break }
            if let (records, _) = index(in: start, name: name) {
                return records.compactMap { response(from: $0, body: Data()) }
            }
            if start.count < size { break }
        }
        return []
    }

    /// Nil for a file that is damaged, misnamed, or of an unknown version.
    static func decode(_ file: Data, name: String) -> [StoredResponse]? {
        guard var (records, bodies) = index(in: file, name: name) else { return nil }
        var responses: [StoredResponse] = []
        while let record = records.popFirst() {
            guard let length = record["length"].int, (0...bodies.count).contains(length) else { return nil }
            let body = bodies.subdata(in: bodies.startIndex..<bodies.startIndex + length)
            guard let response = response(from: record, body: body) else { return nil }
            responses.append(response)
            bodies = bodies.dropFirst(length)
        }
        let given = file.prefix { $0 != UInt8(ascii: "\n") }
        let sum = checksum([file.dropFirst(given.count + 1)])
        let isKnown = (1...version).contains { given == firstLine(version: $0, checksum: sum) }
        return bodies.isEmpty && isKnown ? responses : nil
    }

    private static func firstLine(version: Int, checksum: UInt32) -> Data {
        Data("martlet-cache \(version) \(checksum)".utf8)
    }

    private static func index(in file: Data, name: String) -> (records: ArraySlice<JSON>, rest: Data)? {
        guard let firstLineEnd = file.prefix(maxFirstLineLength).firstIndex(of: UInt8(ascii: "\n")) else { return nil }
        let content = file[firstLineEnd...].dropFirst()
        guard let indexEnd = content.firstIndex(of: UInt8(ascii: "\n")) else { return nil }
        guard let index = try? JSON.parse(content[..<indexEnd]), index["name"].string == name else { return nil }
        return ((index["replies"].array ?? [])[...], content[indexEnd...].dropFirst())
    }

    private static func response(from record: JSON, body: Data) -> StoredResponse? {
        guard let status = record["status"].int, let selector = record["selector"].string,
            let requested = record["requested"].double, let received = record["received"].double
        else { return nil }
        var headers = Request.Headers()
        for field in record["headers"].array ?? [] {
            let value = field[1].string ?? ""
            headers.add(field[0].string ?? "", bytes: field[2] == "latin1" ? value.latin1 : Array(value.utf8))
        }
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
    private static func checksum(_ parts: [Data]) -> UInt32 {
        let table = crcTable
        var crc = UInt32.max
        for part in parts {
            part.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
                for byte in bytes {
                    let index = Int(UInt8(truncatingIfNeeded: crc) ^ byte)
                    crc = (crc >> 8) ^ table[index]
                }
            }
        }
        return ~crc
    }
}
