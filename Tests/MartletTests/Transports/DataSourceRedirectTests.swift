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
        if request.url?.path == "/changed", let url = URL(string: "/instead", relativeTo: request.url) {
            return completionHandler(URLRequest(url: url.absoluteURL))
        }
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
    var key: @Sendable (URLRequest) -> String? = { _ in nil }
    var prepare: @Sendable (URLSessionDataTask) -> Void = { _ in }

    func dataTaskWithRequest(
        _ request: URLRequest, completion: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
    ) -> URLSessionDataTask? {
        var request = request
        if let key = key(request) { request.setValue(key, forHTTPHeaderField: "X-Api-Key") }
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
                ? Source(prepare: { $0.delegate = delegate })
                : URLSession(configuration: .ephemeral, delegate: delegate, delegateQueue: nil))
        home.on(.GET, "/locked") {
            .status($0.headers["Authorization"] == nil ? 401 : 200, headers: ["WWW-Authenticate": "Basic realm=\"r\""])
        }
        #expect(try await service.GET("/allowed").value.text() == "there")
        #expect(try await service.GET("/refused").value.statusCode == 302)
        #expect(try await service.GET("/locked").value.statusCode == 200)
        #expect(try await service.GET("/changed").value.url.path == "/instead")
        #expect(delegate.calls.all == ["redirect", "redirect", "challenge", "redirect"])
    }

    @Test func aTaskThatTheSourceStartedCannotRedirectUnnoticed() async {
        await expectFailure(.invalidRequest, "return it suspended") {
            try await service(Source(prepare: { $0.resume() })).GET("/a").value
        }
    }

    @Test func whatASourceOrASessionAddsStaysAtItsOrigin() async throws {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpAdditionalHeaders = ["X-Api-Key": "k", "Accept-Language": "cy"]
        for source in [Source(key: { _ in "k" }), URLSession(configuration: configuration)]
            as [any SessionDataTaskDataSource]
        {
            await expectFailure(.status, "X-Api-Key") { try await self.service(source).GET("/a").value }
        }
        #expect(other.requests.isEmpty)

        var service = self.service(Source(key: { [port = home.url.port] in $0.url?.port == port ? "k" : nil }))
        #expect(try await service.GET("/a").value.text() == "there")
        service.dataTaskSource = nil
        service.transport = URLSessionTransport(configuration: configuration)
        #expect(try await service.GET("/a").value.text() == "there")
        #expect(home.requests.map { $0.headers["X-Api-Key"] } == ["k", "k", "k", "k"])
        #expect(other.requests.map { $0.headers["X-Api-Key"] } == [nil, nil])
        #expect(other.requests.last?.headers["Accept-Language"] == "cy")
    }
}
