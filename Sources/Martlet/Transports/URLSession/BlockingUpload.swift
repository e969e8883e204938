import Foundation

/// Reads a request's body for `URLSession`, which asks from a thread that can only block.
final class BlockingUpload: @unchecked Sendable {  // One thread at a time reads, and the rest is locked.
    private let reader: any UploadReader
    private let feed: BodyFeed?
    private let onRead: @Sendable () -> Void
    private let ready = DispatchSemaphore(value: 0)

    init(_ request: Request, onRead: @escaping @Sendable () -> Void) {
        self.onRead = onRead
        let body = request.body ?? Request.Body(Data())
        if let segments = body.segments {
            reader = BodyReader(segments)
            feed = nil
        } else {
            let feed = BodyFeed(body, progress: request.context[TransferProgress.Reporter.self]) { [ready] in
                ready.signal()
            }
            reader = feed
            self.feed = feed
        }
    }

    /// Whether a read waits for the request's stream.
    var isStarved: Bool { feed?.isStarved == true }

    /// Returns how many bytes were written; zero at the end.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
        onRead()
        while true {
            if let count = try reader.readAvailable(into: buffer) { return count }
            ready.wait()
        }
    }

    /// Makes a blocked read throw.
    func stop() { feed?.stop() }
}
