#if os(Linux)
    import Martlet
    import Testing

    /// A bucket of its own, and a 256 MB file in which no two megabytes are alike.
    private final class Bucket: Sendable {
        static let size = 256_000_000

        let file = FileManager.default.temporaryDirectory.appendingPathComponent("martlet-\(UUID())")
        let service: WebService

        init(secret: String = "lovelace") async throws {
            var service = WebService(baseURLString: Server.s3.address + "/" + file.lastPathComponent.lowercased())
            service.networkMiddleware = [SignatureV4(accessKey: "ada", secret: secret)]
            self.service = service
            _ = try await service.PUT().value
            try Data().write(to: file)
            let handle = try FileHandle(forWritingTo: file)
            for megabyte in UInt8.min...UInt8.max {
                try handle.write(contentsOf: Data(repeating: megabyte, count: 1_000_000))
            }
        }

        deinit { try? FileManager.default.removeItem(at: file) }

        /// Downloads the object over the file, and checks that nothing has changed and that little memory was used.
        func checkAndRemove(_ path: String) async throws {
            let sent = try await Digest.of(Request.Body(file: file))
            _ = try await service.GET(path, options: [.Download(to: file)]).value
            #expect(try await Digest.of(Request.Body(file: file)) == sent)
            _ = try await service.DELETE(path).value
            // The server has room for only a few buckets.
            _ = try await service.DELETE().value
            let peak = try megabytes(of: "VmHWM")
            FileHandle.standardError.write(Data("Peak memory for \(path): \(peak) MiB".utf8))
            #expect(peak << 20 < 60_000_000)
        }
    }

    /// Each upload runs in a process of its own, whose peak memory is so its own.
    @Suite(.bounded, .needs(.s3), .serialized) struct S3Tests {
        @Test func aWrongSignatureIsRefused() async {
            let error = await #expect(throws: ServiceError.self) { try await Bucket(secret: "wrong") }
            #expect(error?.response?.statusCode == 403)
        }

        @Test func aSignedObject() async {
            let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
                let bucket = try await Bucket()
                _ = try await bucket.service.PUT("/whole", options: [.BodyFile(bucket.file)]).value
                try await bucket.checkAndRemove("/whole")
            }
            print(String(decoding: result?.standardErrorContent ?? [], as: UTF8.self))
        }

        @Test func aMultipartUploadOfFourSlices() async {
            let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
                let bucket = try await Bucket()
                let begun = try await bucket.service.POST("/parts?uploads=").value.text()
                let id = try #require(begun.firstMatch(of: /<UploadId>(.*)<\/UploadId>/)).1
                let slice = Bucket.size / 4
                let uploads = (0..<4).map { index in
                    bucket.service.PUT(
                        "/parts?uploadId=\(id)&partNumber=\(index + 1)",
                        options: [.BodyFile(bucket.file, range: index * slice..<(index + 1) * slice)])
                }
                var parts = ""
                for (index, upload) in uploads.enumerated() {
                    let tag = try #require(try await upload.value.headers["ETag"])
                    parts += "<Part><PartNumber>\(index + 1)</PartNumber><ETag>\(tag)</ETag></Part>"
                }
                let list = "<CompleteMultipartUpload>\(parts)</CompleteMultipartUpload>"
                _ = try await bucket.service.POST("/parts?uploadId=\(id)", options: [.BodyText(list)]).value
                try await bucket.checkAndRemove("/parts")
            }
            print(String(decoding: result?.standardErrorContent ?? [], as: UTF8.self))
        }
    }
#endif
