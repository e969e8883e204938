/// Undoes permessage-deflate (RFC 7692 §7.2.2). It takes no memory until the first compressed message.
///
/// It always keeps the largest window, which reads whatever a server with a smaller one, or with none, writes.
final class MessageInflater {
    typealias Sink = (UnsafeRawBufferPointer) throws(FrameError) -> Void

    static let isAvailable = Inflater.isAvailable

    private static let pieceSize = 64 << 10
    private static let corrupt = FrameError.invalidPayload("a compressed message that is corrupt")

    private var inflater: Inflater?

    /// How large a message of `limit` bytes may be on the wire: bytes that do not compress grow by up to an eighth.
    static func maxCompressedSize(for limit: Int) -> Int {
        let growth = limit / 8 + 1024
        return min(limit, .max - growth) + growth
    }

    func inflate(_ bytes: UnsafeRawBufferPointer, into sink: Sink) throws(FrameError) {
        guard !bytes.isEmpty else { return }
        if inflater == nil { inflater = Inflater(hasHeader: false) }
        guard let inflater else { throw Self.corrupt }
        let output = UnsafeMutableRawBufferPointer.allocate(byteCount: Self.pieceSize, alignment: 1)
        defer { output.deallocate() }
        var rest = bytes
        var mayHaveOutput = false
        while !rest.isEmpty || mayHaveOutput {
            guard let (read, written) = inflater.inflate(rest, into: output) else { throw Self.corrupt }
            try sink(UnsafeRawBufferPointer(rebasing: output[..<written]))
            rest = UnsafeRawBufferPointer(rebasing: rest[read...])
            mayHaveOutput = written == output.count && inflater.isInsideBlock
            // Later blocks may refer to what came before a final one (§7.2.3.4).
            if inflater.hasEnded { inflater.reset(keepingWindow: true) }
        }
    }

    /// Adds the bytes that the sender left off. A message that is empty, or ends with a final block, needs none.
    func endMessage(into sink: Sink) throws(FrameError) {
        guard let inflater, inflater.isInsideBlock else { return }
        let tail = UnsafeMutableRawBufferPointer.allocate(byteCount: MessageCompression.tail.count, alignment: 1)
        defer { tail.deallocate() }
        tail.copyBytes(from: MessageCompression.tail)
        try inflate(UnsafeRawBufferPointer(tail), into: sink)
        if inflater.isInsideBlock { throw Self.corrupt }
    }
}
