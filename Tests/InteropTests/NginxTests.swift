import Martlet
import Testing

@Suite(.bounded, .needs(.nginx, .files)) struct NginxTests {
    @Test(arguments: transports) func gzipIsDecodedAndCountedAfterwards(transport: any Transport) async throws {
        let (service, plain) = (Server.nginx.service(transport), try Data(contentsOf: Server.file("www/numbers.txt")))
        let response = try await service.GET("/gzip/numbers.txt").value
        #expect(response.headers["Content-Encoding"] == "gzip" && response.data == plain)
        let limited = service.GET("/gzip/numbers.txt", options: [.MaxResponseSize(plain.count - 1)])
        #expect(await failure(of: limited)?.kind == .tooLarge)
    }

    @Test(arguments: transports) func aBodyIsFramedOnceAndSurvivesA307(transport: any Transport) async throws {
        let task = Server.nginx.service(transport).POST("/redirect", parameters: ["a": 1])
        #expect(try await task.value.text() == "POST 3")
    }

    @Test(.needs(.selfSigned), arguments: transports) func certificatesAreVerified(transport: any Transport) async {
        #expect(await failure(of: Server.selfSigned.service(transport).GET())?.kind == .tls)
    }
}
