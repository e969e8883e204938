#if os(Linux)
    import Martlet

    /// Signs each exchange by AWS Signature Version 4, body included, with public API alone.
    struct SignatureV4: Middleware {
        let accessKey: String
        let secret: String

        func send(_ original: Request, next: any Transport) async throws -> Response {
            var request = original
            let time = ISO8601DateFormatter().string(from: Date()).filter { !"-:".contains($0) }
            let scope = [String(time.prefix(8)), "us-east-1", "s3", "aws4_request"]
            let payload = try await Digest.of(request.body ?? Request.Body(Data())).hex
            let signed: [(String, String)] = [
                ("host", String(request.origin.split(separator: "/")[1])), ("x-amz-content-sha256", payload),
                ("x-amz-date", time),
            ]
            let names = signed.map(\.0).joined(separator: ";")
            let query = request.url.query(percentEncoded: true)?.split(separator: "&").sorted().joined(separator: "&")
            let canonical = [
                request.method.rawValue, request.url.path(percentEncoded: true), query ?? "",
                signed.map { "\($0):\($1)\n" }.joined(), names, payload,
            ]
            let summary = [
                "AWS4-HMAC-SHA256", time, scope.joined(separator: "/"),
                Digest.of(Data(canonical.joined(separator: "\n").utf8)).hex,
            ]
            let signature = (scope + [summary.joined(separator: "\n")]).reduce(Data("AWS4\(secret)".utf8), Digest.hmac)
            for (name, value) in signed.dropFirst() { request.headers[name] = value }
            request.headers["Authorization"] =
                "AWS4-HMAC-SHA256 Credential=\(accessKey)/\(summary[2]), SignedHeaders=\(names), Signature=\(signature.hex)"
            return try await next.send(request)
        }
    }

    /// SHA-256, by the OpenSSL that libcurl has loaded.
    final class Digest {
        private typealias Step = @convention(c) (UnsafeMutableRawPointer?, UnsafeRawPointer?, Int) -> Int32

        private let state = UnsafeMutableRawPointer.allocate(byteCount: 256, alignment: 16)

        init() { _ = Self.function("SHA256_Init")(state, nil, 0) }
        deinit { state.deallocate() }

        func add(_ data: Data) {
            _ = data.withUnsafeBytes { Self.function("SHA256_Update")(state, $0.baseAddress, $0.count) }
        }

        func finish() -> Data {
            var digest = Data(count: 32)
            _ = digest.withUnsafeMutableBytes { Self.function("SHA256_Final")($0.baseAddress, state, 0) }
            return digest
        }

        static func of(_ data: Data) -> Data {
            let digest = Digest()
            digest.add(data)
            return digest.finish()
        }

        static func of(_ body: Request.Body) async throws -> Data {
            let digest = Digest()
            for try await piece in body.pieces { digest.add(piece) }
            return digest.finish()
        }

        static func hmac(key: Data, text: String) -> Data {
            let block = key + Data(count: 64 - key.count)
            return of(Data(block.map { $0 ^ 0x5C }) + of(Data(block.map { $0 ^ 0x36 }) + Data(text.utf8)))
        }

        private static func function(_ name: String) -> Step { unsafeBitCast(dlsym(nil, name), to: Step.self) }
    }

    extension Data {
        var hex: String { map { String(format: "%02x", $0) }.joined() }
    }
#endif
