import Martlet
import MartletTesting
import Testing

private final class Delegate: NSObject, URLSessionTaskDelegate {
    let calls = Log<String>()

    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        calls.add("redirect")
        completionHandler(request.url?.path == "/refused" ? nil : request)
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        calls.add("challenge")
        completionHandler(.useCredential, URLCredential(user: "u", password: "p", persistence: .none))
    }
}

private struct Source: SessionDataTaskDataSource {
    let session = URLSession(configuration: .ephemeral)
    let prepare: @Sendable (URLSessionDataTask) -> Void

    func dataTaskWithRequest(
        _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDataTask? {
        let task = session.dataTask(with: request, completionHandler: completion)
        prepare(task)
        return task
    }
}

@Suite(.bounded) struct DataSourceRedirectTests {
    let home = try! TestServer()
    let other = try! TestServer()

    private func service(_ source: any SessionDataTaskDataSource) -> WebService {
        home.on(nil, "/*") { [url = other.url] in .redirect(to: url.absoluteString + $0.path) }
        other.on(nil, "/*", reply: .text("there"))
        var service = WebService(baseURL: home.url)
        service.dataTaskSource = source
        return service
    }

    @Test func martletsRulesApply() async throws {
        var service = service(URLSession(configuration: .ephemeral))
        service.options = [.Header("X-Api-Key", "k")]
        service.middleware = [.bearer(token: "t")]
        #expect(try await service.GET("/a").value.text() == "there")
        #expect(try await service.GET("/b", options: [.FollowRedirects(false)]).value.statusCode == 302)
        await expectFailure(.status, "was not followed") { try await service.DELETE("/c").value }
        #expect(other.requests.map(\.path) == ["/a"])
        #expect(other.requests[0].headers["X-Api-Key"] == nil)
        #expect(other.requests[0].headers["Authorization"] == nil)
    }

    @Test(arguments: [false, true]) func aDelegateKeepsItsCallsAndItsVeto(isTheTasks: Bool) async throws {
        let delegate = Delegate()
        let service = service(
            isTheTasks
                ? Source { $0.delegate = delegate }
                : URLSession(configuration: .ephemeral, delegate: delegate, delegateQueue: nil))
        home.on(.GET, "/locked") {
            .status($0.headers["Authorization"] == nil ? 401 : 200, headers: ["WWW-Authenticate": "Basic realm=\"r\""])
        }
        #expect(try await service.GET("/allowed").value.text() == "there")
        #expect(try await service.GET("/refused").value.statusCode == 302)
        #expect(try await service.GET("/locked").value.statusCode == 200)
        #expect(delegate.calls.all == ["redirect", "redirect", "challenge"])
    }

    @Test func aTaskThatTheSourceStartedCannotRedirectUnnoticed() async {
        await expectFailure(.invalidRequest, "return it suspended") {
            try await service(Source { $0.resume() }).GET("/a").value
        }
    }
}
