import Martlet
import MartletTesting
import Testing

/// What an app shows of an error, and what it reports.
@Suite(.bounded) struct ErrorTests {
    static let kinds: [ServiceError.Kind] = [
        .invalidRequest, .connection, .tls, .timedOut, .cancelled, .status, .decoding, .tooManyRedirects, .tooLarge,
        .notCached, .file, .authentication,
    ]

    @Test func eachKindHasItsOwnCodeAndSentence() {
        let errors: [any Error] = Self.kinds.map { ServiceError($0, "Raise .Timeout for https://h.test") }
        #expect(errors.map { ($0 as NSError).code } == Array(101...112))
        #expect(Set(errors.map { ($0 as NSError).domain }) == ["Martlet.ServiceError"])
        #expect(Set(errors.map(\.localizedDescription)).count == errors.count)
        for error in errors {
            #expect(error.localizedDescription.count < 60)
            #expect(error.localizedDescription.firstIndex(of: ".") == error.localizedDescription.indices.last)
            #expect((error as NSError).localizedDescription == error.localizedDescription)
        }
    }

    @Test func theUserAndTheDeveloperReadDifferentTexts() async throws {
        let service = stubbed(reply: .text("No such cask", status: 404)).1
        let error: any Error = try #require(
            await expectFailure(.status) { try await service.GET("/casks?key=sesame").value })
        #expect(error.localizedDescription == "The server could not complete the request (error 404).")
        #expect("\(error)".contains("No such cask (GET https://h.test/casks"))
        #expect((error as NSError).userInfo[NSDebugDescriptionErrorKey] as? String == "\(error)")
        #expect(!"\((error as NSError).userInfo)".contains("sesame"))
    }

    @Test(arguments: [
        (NSURLErrorDomain, -1009, true), (NSURLErrorDomain, -1020, true), (NSURLErrorDomain, -1018, true),
        (NSURLErrorDomain, -1019, true), ("kCFErrorDomainCFNetwork", -1009, true),
        (NSPOSIXErrorDomain, Int(ENETDOWN), true), ("kNWErrorDomainPOSIX", Int(ENETUNREACH), true),
        (NSURLErrorDomain, -1003, false), (NSURLErrorDomain, -1004, false), (NSURLErrorDomain, -1005, false),
        (NSPOSIXErrorDomain, Int(ECONNREFUSED), false), ("Brewery", -1009, false),
    ])
    func offlineIsKnownOfAnyError(domain: String, code: Int, isOffline: Bool) async throws {
        let native = NSError(domain: domain, code: code)
        #expect(native.isOffline == isOffline)
        var service = WebService(baseURLString: "https://h.test")
        service.dataTaskSource = AppleHabitTests.Failing(error: native)
        service.middleware = [.retry(clock: InstantClock())]
        let error = try await #require(throws: (any Error).self) { try await service.GET().value }
        #expect(error.isOffline == isOffline)
        #expect((error.localizedDescription == "You appear to be offline.") == isOffline)
    }

    @Test func aRefreshThatFailsOfflineSaysSo() async throws {
        let offline = ServiceError(.connection, "Offline", underlyingError: URLError(.notConnectedToInternet))
        var (stub, service) = stubbed(reply: .error(offline))
        let client = OAuth2Client(tokenURL: URL(string: "https://h.test/token")!, clientID: "app", transport: stub)
        service.middleware = [
            .bearer(TokenSource(client, token: .init(value: "", refreshToken: "r", expires: .distantPast)))
        ]
        #expect(await expectFailure(.connection, "/token") { try await service.GET().value }?.isOffline == true)
        #expect(!Oops().isOffline)
    }
}
