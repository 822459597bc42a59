# Any other failure or warning fails the test, and so does an entry here that passes.
server:
  # It sends an Origin header. Homeport refuses every web page, even one on this machine.
  - dns-rebinding-protection:localhost-host-valid-accepted
  # These call tools that only the suite's own example server has, and report "not testable".
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
