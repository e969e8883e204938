#if os(Linux)
    import Foundation

    /// One exchange through libcurl. Its variables belong to the event thread.
    final class CurlTransfer: @unchecked Sendable {
        let request: Request
        let origin: String
        let outcome: Promise<Response> = Promise()
        let receiver: Receiver
        var handle: CurlHandle?
        var isFinished: Bool = false

        init(_ request: Request) {
            self.request = request
            origin = request.origin
            receiver = Receiver(request, outcome: outcome)
        }

        var isSecure: Bool { origin.begins(with: "https:") }
    }
#endif
