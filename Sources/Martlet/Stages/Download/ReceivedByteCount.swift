/// Counts a download's bytes beneath the network middleware. If that middleware changes their number, as by decrypting
/// them, the file's size is no longer the offset to resume at, and the headers no longer give the file's length.
struct ReceivedByteCount: Sendable {
    /// Nil while no body has been counted.
    private let count = Locked<Int64?>(nil)

    func counting(_ body: BodyStream) -> BodyStream {
        count.withLock { $0 = 0 }
        return body.watched(progress: { size in count.withLock { $0 = size } })
    }

    func differs(from written: Int64) -> Bool { (count.current ?? written) != written }
}
