/// Counts a download's bytes beneath the network middleware. If that changes their number, as by decrypting them, the
/// file's size no longer says where to resume, and the head no longer says where to end.
struct ReceivedByteCount: Sendable {
    /// Nil while no body has been counted.
    private let count = Locked<Int64?>(nil)

    func counting(_ body: BodyStream) -> BodyStream {
        count.withLock { $0 = 0 }
        return body.watched(progress: { size in count.withLock { $0 = size } })
    }

    func differs(from written: Int64) -> Bool { (count.current ?? written) != written }
}
