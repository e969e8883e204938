// What Martlet uses of Apple's Foundation that Linux's lacks, for `.ci/apple`.

let NSURLAuthenticationMethodServerTrust: String = ""
let NSURLAuthenticationMethodClientCertificate: String = ""

extension Stream {
    static func getBoundStreams(
        withBufferSize size: Int, inputStream: UnsafeMutablePointer<InputStream?>?,
        outputStream: UnsafeMutablePointer<OutputStream?>?
    ) {}
}

extension URLRequest {
    var allowsExpensiveNetworkAccess: Bool {
        get { true }
        set {}
    }

    var allowsConstrainedNetworkAccess: Bool {
        get { true }
        set {}
    }
}

extension URLSessionConfiguration {
    var waitsForConnectivity: Bool { false }
}
