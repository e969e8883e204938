#if os(Linux)
    /// Decides whether a request is sent again. A request that the server may have acted on is resent only if its
    /// method is idempotent.
    struct ResendPolicy {
        /// How often a request is sent again after its connection was lost, or its server refused it outright.
        private static let failureLimit = 5
        /// The limit on all resends. A server that closes a connection every few requests can refuse the same request
        /// many times: nginx sends GOAWAY every 1,000 requests, and at a reload.
        private static let limit = 100

        /// Adjustments for the next attempt, after the server has refused HTTP/2 or an `Expect`.
        private(set) var needsHTTP1 = false
        private(set) var mayExpectContinue = true
        private var count = 0
        private var failures = 0
        private var hasStartedOver = false

        /// Returns if the request is to be sent again, and otherwise throws the error that ends it.
        ///
        /// `wasOnlyRequest` says that the connection has carried no other request. `canStartOver` says that none of the
        /// response has been passed on.
        mutating func allow(_ request: Request, after failure: StreamFailure, wasOnlyRequest: Bool, canStartOver: Bool)
            throws
        {
            switch failure {
            case .error(let error): throw error
            case .unsent: try countResend(isFailure: wasOnlyRequest, orThrow: .refusedRepeatedly)
            case .refused(let acceptedOthers): try countResend(isFailure: !acceptedOthers, orThrow: .refusedRepeatedly)
            case .expectationFailed: mayExpectContinue = false
            case .needsHTTP1:
                needsHTTP1 = true
                let error = ServiceError(.connection, "The server requires HTTP/1.1, and may have acted on the request")
                guard request.method.isIdempotent else { throw error }
                try countResend(isFailure: true, orThrow: error)
            case .lost(let error):
                // A new connection cannot have gone stale, so the request itself is the likely cause.
                guard !wasOnlyRequest, request.method.isIdempotent else { throw error }
                try countResend(isFailure: true, orThrow: error)
            case .interrupted(let error):
                // Resend only once, or a server that cuts off every response would cause repeated full downloads.
                guard request.isRepeatable, canStartOver, !hasStartedOver else { throw error }
                hasStartedOver = true
            }
            if request.body?.isSpent == true { throw ServiceError.streamCannotBeResent }
        }

        private mutating func countResend(isFailure: Bool, orThrow error: ServiceError) throws {
            count += 1
            if isFailure { failures += 1 }
            guard count <= Self.limit, failures <= Self.failureLimit else { throw error }
        }
    }

    extension Request {
        /// Whether it can be sent again after a server may have read it.
        var isRepeatable: Bool { method.isIdempotent && body?.isRepeatable != false }
    }

    extension ServiceError {
        static let refusedRepeatedly = ServiceError(
            .connection, "The server refused the request on one connection after another, and did not act on it")
    }
#endif
