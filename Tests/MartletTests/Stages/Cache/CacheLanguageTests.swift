import MartletTesting
import Testing

@testable import Martlet

/// Apple's URLSession adds `Accept-Language` beneath the cache, and the stub plays that.
@Suite(.bounded) struct CacheLanguageTests {
    let stub = StubTransport()
    let languages = Log<String>()
    let scratch: Scratch

    init() throws {
        scratch = try Scratch()
        for (path, vary) in [("/varies", "Accept-Encoding, Accept-Language"), ("/same", "Accept-Encoding")] {
            stub.on(.GET, path) { [languages] request in
                .text(
                    request.headers["Accept-Language"] ?? languages.all.last ?? "",
                    headers: ["Cache-Control": "max-age=600", "Vary": vary])
            }
        }
    }

    private func launch(in language: String) throws -> WebService {
        languages.add(language)
        var service = WebService(baseURLString: "https://h.test")
        service.transport = stub
        service.cache = try ResponseCache(diskCapacity: 1 << 20, directory: scratch.url)
        service.language = SystemLanguage { [languages] in languages.all.suffix(1) }
        return service
    }

    private func fetch(_ path: String, from service: WebService, options: [Request.Option] = []) async throws -> String
    {
        let response = try await service.GET(path, options: options).value
        return try response.text() + (response.source == .cache ? " stored" : "")
    }

    @Test func aNewLanguageIsAMissWhereItMatters() async throws {
        var seen: [String] = []
        for language in ["en", "en", "fr", "en"] {
            let service = try launch(in: language)
            seen += [try await fetch("/varies", from: service), try await fetch("/same", from: service)]
        }
        #expect(seen == ["en", "en", "en stored", "en stored", "fr", "en stored", "en stored", "en stored"])
        #expect(stub.requests.allSatisfy { $0.headers["Accept-Language"] == nil })
    }

    @Test func whatIsFetchedAfterAChangeIsNotTrustedAtTheNextLaunch() async throws {
        let service = try launch(in: "en")
        #expect(try await fetch("/varies", from: service) == "en")
        languages.add("fr")
        #expect(try await fetch("/varies", from: service) == "fr")
        #expect(try await fetch("/varies", from: service) == "fr stored")
        #expect(try await fetch("/varies", from: launch(in: "fr")) == "fr")
    }

    @Test func theAppsOwnHeaderCountsAlone() async throws {
        let german: [Request.Option] = [.Header("Accept-Language", "de")]
        #expect(try await fetch("/varies", from: launch(in: "en"), options: german) == "de")
        #expect(try await fetch("/varies", from: launch(in: "fr"), options: german) == "de stored")
    }
}
