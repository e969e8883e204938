#if os(Linux)
    import Foundation

    /// One exchange through libcurl. Its variables belong to the event thread.
    final class CurlTransfer: @unchecked Sendable {
        let request: Request
        let origin: String
        let receiver: Receiver
        let length: Int64?
        var place: HostGate<CurlTransfer>.Place?
        var handle: CurlHandle?
        var isFinished: Bool = false

        init(_ request: Request, outcome: Promise<Response>) {
            self.request = request
            origin = request.origin
            length = request.body?.length
            receiver = Receiver(request, outcome: outcome)
        }

        var isSecure: Bool { origin.begins(with: "https:") }
    }
#endif
