import Foundation

/// The delegate of a data source's task. It stops the session from following redirects, so that the pipeline follows
/// them by its own rules.
///
/// The task's original delegate still gets every call, and may refuse a redirect or change its URL.
final class RedirectStopper: NSObject, URLSessionDataDelegate {
    struct Redirect {
        let proposed: URL?
        /// Nil if the delegate has refused.
        let chosen: URL?
        let sessionHeaders: Request.Headers
    }

    private let wrapped: (any URLSessionTaskDelegate)?
    private let outcome: Promise<Response>
    private let seen = Locked<Redirect?>(nil)

    init(before wrapped: (any URLSessionTaskDelegate)?, outcome: Promise<Response>) {
        self.wrapped = wrapped
        self.outcome = outcome
    }

    var redirect: Redirect? { seen.current }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        let headers = session.configuration.additionalHeaders
        let answer: @Sendable (URLRequest?) -> Void = { [self] next in
            seen.withLock { $0 = Redirect(proposed: request.url, chosen: next?.url, sessionHeaders: headers) }
            // An abandoned task gets cancelled, and on Linux calling the completion handler after a cancel traps.
            if !outcome.isSettled { completionHandler(nil) }
        }
        #if canImport(ObjectiveC)
            for delegate in [wrapped, session.delegate as? any URLSessionTaskDelegate] {
                let wasAsked: Void? = delegate?.urlSession?(
                    session, task: task, willPerformHTTPRedirection: response, newRequest: request,
                    completionHandler: answer)
                if wasAsked != nil { return }
            }
            answer(request)
        #else
            guard let wrapped else { return answer(request) }
            wrapped.urlSession(
                session, task: task, willPerformHTTPRedirection: response, newRequest: request,
                completionHandler: answer)
        #endif
    }

    #if canImport(ObjectiveC)
        override func responds(to selector: Selector!) -> Bool {
            super.responds(to: selector) || wrapped?.responds(to: selector) == true
        }

        override func forwardingTarget(for selector: Selector!) -> Any? { wrapped }
    #else
        // These are all the other calls that Linux makes to a task's delegate.

        func urlSession(
            _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
            completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
        ) {
            guard let wrapped else { return completionHandler(.performDefaultHandling, nil) }
            wrapped.urlSession(session, task: task, didReceive: challenge, completionHandler: completionHandler)
        }

        func urlSession(
            _ session: URLSession, task: URLSessionTask,
            needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
        ) {
            guard let wrapped else { return completionHandler(nil) }
            wrapped.urlSession(session, task: task, needNewBodyStream: completionHandler)
        }

        func urlSession(
            _ session: URLSession, task: URLSessionTask, didSendBodyData count: Int64, totalBytesSent sent: Int64,
            totalBytesExpectedToSend total: Int64
        ) {
            wrapped?.urlSession(
                session, task: task, didSendBodyData: count, totalBytesSent: sent, totalBytesExpectedToSend: total)
        }

        func urlSession(
            _ session: URLSession, dataTask: URLSessionDataTask, willCacheResponse response: CachedURLResponse,
            completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void
        ) {
            guard let wrapped = wrapped as? any URLSessionDataDelegate else { return completionHandler(response) }
            wrapped.urlSession(
                session, dataTask: dataTask, willCacheResponse: response, completionHandler: completionHandler)
        }
    #endif
}

extension RedirectStopper.Redirect {
    /// Tells the pipeline what the delegate has decided. It throws if the session would take credentials along.
    func apply(to response: inout Response, of request: Request) throws {
        guard let chosen else { return response.context.insert(RefusedRedirect()) }
        guard request.followsRedirects else { return }
        if chosen != proposed { response.headers["Location"] = chosen.absoluteString }
        guard !Address.origin(request.origin, covers: Request(url: chosen).origin),
            let name = sessionHeaders.map(\.name).first(where: {
                !HarmlessHeaders.acrossOrigins.contains($0.lowercased())
            })
        else { return }
        throw ServiceError.leak(of: name, response: response)
    }
}

extension ServiceError {
    static func leak(of header: String, response: Response? = nil) -> ServiceError {
        let message =
            "A redirect to another origin was not followed, since the data source would send \(header.printable) there; "
            + "add that header with .Header or in a middleware"
        return ServiceError(.status, message, response: response)
    }
}
