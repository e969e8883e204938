import Foundation

/// A data source's task gets this as its delegate, so that a redirect comes back to the pipeline and its rules.
///
/// The delegate that the task had gets every call, and may still refuse a redirect.
final class RedirectStopper: NSObject, URLSessionDataDelegate {
    private let own: (any URLSessionTaskDelegate)?
    private let outcome: Promise<Response>
    private let refused = Locked(false)

    init(before own: (any URLSessionTaskDelegate)?, outcome: Promise<Response>) {
        self.own = own
        self.outcome = outcome
    }

    var wasRefused: Bool { refused.current }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        let answer: @Sendable (URLRequest?) -> Void = { [self] next in
            refused.withLock { $0 = next == nil }
            // A task that has been given up is cancelled, and on Linux an answer after that traps.
            if !outcome.isSettled { completionHandler(nil) }
        }
        #if canImport(ObjectiveC)
            for delegate in [own, session.delegate as? any URLSessionTaskDelegate] {
                let wasAsked: Void? = delegate?.urlSession?(
                    session, task: task, willPerformHTTPRedirection: response, newRequest: request,
                    completionHandler: answer)
                if wasAsked != nil { return }
            }
            answer(request)
        #else
            guard let own else { return answer(request) }
            own.urlSession(
                session, task: task, willPerformHTTPRedirection: response, newRequest: request,
                completionHandler: answer)
        #endif
    }

    #if canImport(ObjectiveC)
        override func responds(to selector: Selector!) -> Bool {
            super.responds(to: selector) || own?.responds(to: selector) == true
        }

        override func forwardingTarget(for selector: Selector!) -> Any? { own }
    #else
        // These are all the other calls that Linux makes to a task's delegate.

        func urlSession(
            _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
            completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
        ) {
            guard let own else { return completionHandler(.performDefaultHandling, nil) }
            own.urlSession(session, task: task, didReceive: challenge, completionHandler: completionHandler)
        }

        func urlSession(
            _ session: URLSession, task: URLSessionTask,
            needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
        ) {
            guard let own else { return completionHandler(nil) }
            own.urlSession(session, task: task, needNewBodyStream: completionHandler)
        }

        func urlSession(
            _ session: URLSession, task: URLSessionTask, didSendBodyData count: Int64, totalBytesSent sent: Int64,
            totalBytesExpectedToSend total: Int64
        ) {
            own?.urlSession(
                session, task: task, didSendBodyData: count, totalBytesSent: sent, totalBytesExpectedToSend: total)
        }

        func urlSession(
            _ session: URLSession, dataTask: URLSessionDataTask, willCacheResponse response: CachedURLResponse,
            completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void
        ) {
            guard let own = own as? any URLSessionDataDelegate else { return completionHandler(response) }
            own.urlSession(
                session, dataTask: dataTask, willCacheResponse: response, completionHandler: completionHandler)
        }
    #endif
}
