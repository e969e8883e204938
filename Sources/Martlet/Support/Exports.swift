// The API speaks in Data, URL, DispatchQueue and URLRequest.CachePolicy, so `import Martlet` brings them along.
@_exported import Foundation

#if canImport(FoundationNetworking)
    @_exported import FoundationNetworking
#endif
