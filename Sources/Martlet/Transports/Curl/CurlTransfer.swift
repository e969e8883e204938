#if os(Linux)
    import Foundation

    /// One exchange through libcurl, which may take several attempts. Its variables belong to the event thread.
    final class CurlTransfer: @unchecked Sendable {
        /// How often a request is sent again after a connection that it had to itself was lost, or refused it.
        private static let failureLimit: Int = 5
        /// How often in all. A server that closes a connection every few requests turns the same ones away many times.
        private static let resendLimit: Int = 100

        let request: Request
        let origin: String
        let receiver: Receiver
        /// Nil when there is no body, or its length is not known.
        let length: Int64?
        let readsFile: Bool
        let sendsStream: Bool
        /// Tells the event thread that the body's stream has more.
        var onBodyReady: @Sendable () -> Void = {}

        /// Where it waits: at the gate, for a connection, or to be decoded.
        var place: WaitingLine<CurlTransfer>.Place?
        /// Whether it counts against its host's limit.
        var isCounted: Bool = false
        var handle: CurlHandle?
        /// When libcurl last moved bytes for it, by an `AttentiveClock`.
        var lastActivity: Duration = .zero
        /// Set once the whole response has arrived, though some of it may still have to be decoded.
        var metrics: Response.Metrics?
        var isFinished: Bool = false

        /// What the server has said that it cannot do.
        var needsHTTP1: Bool = false
        var mayExpectContinue: Bool = true
        private var failures: Int = 0
        private var resends: Int = 0
        private var hasStartedOver: Bool = false

        init(_ request: Request, outcome: Promise<Response>) {
            self.request = request
            origin = request.origin
            length = request.body?.knownLength
            sendsStream = request.sendsStream
            readsFile = request.body?.readsFile ?? false
            receiver = Receiver(request, outcome: outcome)
        }

        var isSecure: Bool { origin.begins(with: "https:") }

        var needsNewConnection: Bool { needsHTTP1 || !CurlLibrary.reportsEachSend && !isRepeatable }

        /// Whether it can be sent again after a server may have read it.
        var isRepeatable: Bool { request.method.isIdempotent && request.body?.isRepeatable != false }

        /// An answer that overtakes a body can make such a libcurl corrupt the other responses on the connection.
        var mustBeAlone: Bool { CurlLibrary.mishandlesEarlyAnswers && request.body != nil }

        var sharesConnection: Bool {
            // On a connection of its own, a body stream is not refused for another's sake, and its pauses disturb
            // nobody.
            return !request.isOpenEnded && !sendsStream && !needsNewConnection && !mustBeAlone
        }

        /// Not every refusal can be told from a loss, after which only an idempotent request is sent again.
        var mustNotBeRefused: Bool { !isRepeatable || resends > 0 }

        /// Only once, since a server that cuts every response would have it all fetched again and again.
        var canStartOver: Bool { isRepeatable && receiver.canStartOver && !hasStartedOver }

        /// Forgets the part of the response that has come.
        func startOver() {
            hasStartedOver = true
            resends += 1
            receiver.startOver()
        }

        /// Counts one more sending. Returns false once there have been too many.
        func countResend(isFailure: Bool) -> Bool {
            resends += 1
            if isFailure { failures += 1 }
            return resends <= Self.resendLimit && failures <= Self.failureLimit
        }
    }
#endif
