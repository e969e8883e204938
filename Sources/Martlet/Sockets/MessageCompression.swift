import Foundation

/// The terms of permessage-deflate (RFC 7692 §7.1), and the compressor that keeps to them.
final class MessageCompression {
    static let offer = "permessage-deflate; client_max_window_bits"
    /// Every flush ends with these bytes, so they are left off the wire.
    static let tail: [UInt8] = [0x00, 0x00, 0xFF, 0xFF]

    /// A shorter message gains too little for the memory that a compressor takes.
    private static let minimumSize = 64
    private static let windowBitsRange: ClosedRange<Int32> = 8...15

    private var windowBits = windowBitsRange.upperBound
    private var keepsContext = true
    private var deflater: Deflater?

    /// Nil if the server's `Sec-WebSocket-Extensions` is no valid answer to our offer.
    init?(answer: String) {
        let extensions = answer.listItems()
        let parts = extensions.first?.listItems(separatedBy: ";") ?? []
        guard extensions.count == 1, parts.first?.lowercased() == "permessage-deflate" else { return nil }
        var seen: Set<String> = []
        for part in parts.dropFirst() {
            let (written, value) = part.cut(at: "=")
            let name = written.trimmed.lowercased()
            let bits = Self.windowBitsRange.first { String($0) == value?.trimmed.unquoted }
            guard seen.insert(name).inserted else { return nil }
            switch (name, bits) {
            case ("client_max_window_bits", let bits?): windowBits = bits
            case ("client_no_context_takeover", _) where value == nil: keepsContext = false
            case ("server_max_window_bits", .some): break
            case ("server_no_context_takeover", _) where value == nil: break
            default: return nil
            }
        }
    }

    /// Nil if the message goes out uncompressed: it is short, or the agreed window is too small for zlib.
    func compress(_ payload: Data) -> Data? {
        guard payload.count >= Self.minimumSize, windowBits > Self.windowBitsRange.lowerBound else { return nil }
        if deflater == nil { deflater = try? Deflater(isGzip: false, windowBits: windowBits) }
        defer { if !keepsContext { releaseDeflater() } }
        return deflater?.compress(payload, isLast: false).dropLast(Self.tail.count)
    }

    /// Frees the compressor. The next message starts a new context, which the protocol always allows.
    func releaseDeflater() { deflater = nil }
}
