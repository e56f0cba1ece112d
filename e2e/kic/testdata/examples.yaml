# What each of KIC's example manifests must come to. Fields at Kong's defaults are
# absent, so a route with no strip_path strips. No pod runs, so there are no targets.

consumer-groups:
  enterprise: true
  config:
  - consumer_group_consumers consumer=c1 consumer_group=cg1
  - consumer_groups name=cg1
  - consumers username=c1
  statuses:
  - KongConsumer c1 Programmed
  - KongConsumerGroup cg1 Programmed

cross-namespace-plugin-grant:
  config:
  - consumers username=admin
  - plugins config=map[host:example.com port:80] consumer=admin name=udp-log service=fwuh.two.80
  - plugins config=map[host:example.com port:80] consumer=admin name=udp-log service=pwuh.one.80
  - routes name=fwuh.httpbin.two..80 paths=[/two] service=fwuh.two.80 strip_path=false
  - routes name=pwuh.httpbin.one..80 paths=[/one] service=pwuh.one.80 strip_path=false
  - services host=one.pwuh.80.svc name=pwuh.one.80
  - services host=two.fwuh.80.svc name=fwuh.two.80
  - upstreams name=one.pwuh.80.svc
  - upstreams name=two.fwuh.80.svc
  statuses:
  - Ingress fwuh/httpbin 192.0.2.1
  - Ingress pwuh/httpbin 192.0.2.1
  - KongConsumer pwuh/admin Programmed
  - KongPlugin pwuh/test Programmed

# Sticky sessions are newer than Kong 3.9, so the cookie is hashed.
drain_support:
  config:
  - routes name=default.echo-ingress.echo-service..80 paths=[~/echo$ /echo/] service=default.echo-service.80
  - routes name=default.session-demo-ingress.session-demo-service..80 paths=[~/demo$ /demo/] service=default.session-demo-service.80 strip_path=false
  - services host=echo-service.default.80.svc name=default.echo-service.80
  - services host=session-demo-service.default.80.svc name=default.session-demo-service.80
  - upstreams algorithm=consistent-hashing hash_on=cookie hash_on_cookie=session-id hash_on_cookie_path=/ name=echo-service.default.80.svc slots=100
  - upstreams name=session-demo-service.default.80.svc
  statuses:
  - Ingress echo-ingress 192.0.2.1
  - Ingress session-demo-ingress 192.0.2.1
  - KongUpstreamPolicy echo-drain-policy Accepted Programmed

gateway-acl-key-auth-consumer-groups:
  enterprise: true
  unchecked: true # Only Enterprise's acl has include_consumer_groups.
  config:
  - consumer_group_consumers consumer=consumer2 consumer_group=cg1
  - consumer_groups name=cg1
  - consumers username=consumer1
  - consumers username=consumer2
  - keyauth_credentials consumer=consumer1 key=password1
  - keyauth_credentials consumer=consumer2 key=password2
  - plugins config=map[allow:[cg1] include_consumer_groups:true] name=acl route=httproute.default.httproute-echo.0.0
  - plugins name=key-auth route=httproute.default.httproute-echo.0.0
  - routes name=httproute.default.httproute-echo.0.0 paths=[~/echo$ /echo/] protocols=[http] service=httproute.default.httproute-echo.0
  - routes name=httproute.default.httproute-httpbin.0.0 paths=[~/httpbin$ /httpbin/] protocols=[http] service=httproute.default.httproute-httpbin.0
  - services host=echo.default.80.svc name=httproute.default.httproute-echo.0
  - services host=httpbin.default.80.svc name=httproute.default.httproute-httpbin.0
  - upstreams name=echo.default.80.svc
  - upstreams name=httpbin.default.80.svc
  statuses:
  - Gateway kong Accepted Programmed 192.0.2.1
  - GatewayClass kong Accepted SupportedVersion
  - HTTPRoute httproute-echo Accepted ResolvedRefs Programmed
  - HTTPRoute httproute-httpbin Accepted ResolvedRefs Programmed
  - KongConsumer consumer1 Programmed
  - KongConsumer consumer2 Programmed
  - KongConsumerGroup cg1 Programmed
  - KongPlugin acl-consumer-group-1 Programmed
  - KongPlugin key-auth Programmed

gateway-grpcroute-via-http:
  config:
  - plugins config=map[message:no Route matched with those values status_code:404] name=request-termination route=grpc-unimplemented
  - plugins config=map[replace:map[headers:[grpc-status:12]]] name=response-transformer route=grpc-unimplemented
  - routes methods=[POST] name=grpc-unimplemented
  - routes hosts=[example-grpc-via-http.com] name=grpcroute.default.grpcbin-via-http.0.0 paths=[~/grpcbin\.GRPCBin/DummyUnary$] protocols=[grpc] regex_priority=961 service=grpcroute.default.grpcbin-via-http.0 strip_path=false
  - services host=grpcbin-via-http.default.80.svc name=grpcroute.default.grpcbin-via-http.0 protocol=grpc
  - upstreams name=grpcbin-via-http.default.80.svc
  statuses:
  - GRPCRoute grpcbin-via-http Accepted ResolvedRefs Programmed
  - Gateway kong Accepted Programmed 192.0.2.1
  - GatewayClass kong Accepted SupportedVersion

gateway-httproute:
  config:
  - routes name=httproute.default.httproute-testing.0.0 paths=[~/httproute-testing$ /httproute-testing/] protocols=[https] service=httproute.default.httproute-testing.0
  - services host=backends-b6ea83cae48597f6.svc name=httproute.default.httproute-testing.0
  - upstreams name=backends-b6ea83cae48597f6.svc
  statuses:
  - Gateway kong Accepted Programmed 192.0.2.1
  - GatewayClass kong Accepted SupportedVersion
  - HTTPRoute httproute-testing Accepted ResolvedRefs Programmed

gateway-httproute-broken-plugin-fallback:
  refused: true # The plugin is broken on purpose.
  config:
  - plugins config=map[status_code:500] name=request-termination route=httproute.default.httproute-testing2.0.0
  - routes name=httproute.default.httproute-testing.0.0 paths=[~/httproute-testing$ /httproute-testing/] protocols=[https] service=httproute.default.httproute-testing.0
  - routes name=httproute.default.httproute-testing2.0.0 paths=[~/for-auth-users$ /for-auth-users/] protocols=[https]
  - services host=backends-b6ea83cae48597f6.svc name=httproute.default.httproute-testing.0
  - upstreams name=backends-b6ea83cae48597f6.svc
  statuses:
  - Gateway kong Accepted Programmed 192.0.2.1
  - GatewayClass kong Accepted SupportedVersion
  - HTTPRoute httproute-testing Accepted ResolvedRefs Programmed
  - HTTPRoute httproute-testing2 Accepted ResolvedRefs Programmed=False(TranslationError)
  - KongPlugin key-auth Programmed=False(Invalid)

gateway-httproute-rewrite-path:
  config:
  - plugins config=map[access:[local conf = {remove={},set={},add={},path={"/echo?msg=hello"}} name=post-function route=httproute.default.rewrite-path-full.0.0
  - routes name=httproute.default.rewrite-path-full.0.0 paths=[~/full-path-prefix$ /full-path-prefix/] protocols=[https] service=httproute.default.rewrite-path-full.0 strip_path=false
  - routes name=httproute.default.rewrite-path-prefix.0.0 paths=[~/old-prefix$ /old-prefix/] protocols=[https] service=httproute.default.rewrite-path-prefix.0
  - services host=echo.default.80.svc name=httproute.default.rewrite-path-full.0
  - services host=echo.default.80.svc name=httproute.default.rewrite-path-prefix.0 path=/echo
  - upstreams name=echo.default.80.svc
  statuses:
  - Gateway kong Accepted Programmed 192.0.2.1
  - GatewayClass kong Accepted SupportedVersion
  - HTTPRoute rewrite-path-full Accepted ResolvedRefs Programmed
  - HTTPRoute rewrite-path-prefix Accepted ResolvedRefs Programmed

gateway-tcproute:
  config:
  - routes destinations=[map[port:8888]] name=tcproute.default.tcpecho.0.0 protocols=[tcp] service=tcproute.default.tcpecho.0
  - services host=tcpecho.default.8888.svc name=tcproute.default.tcpecho.0 protocol=tcp
  - upstreams name=tcpecho.default.8888.svc
  statuses:
  - Gateway example-tcproute Accepted Programmed 192.0.2.1
  - GatewayClass example-tcproute Accepted SupportedVersion
  - TCPRoute tcpecho Accepted ResolvedRefs Programmed

gateway-udproute:
  config:
  - routes destinations=[map[port:9999]] name=udproute.default.udpecho.0.0 protocols=[udp] service=udproute.default.udpecho.0
  - services host=udpecho.default.9999.svc name=udproute.default.udpecho.0 protocol=udp
  - upstreams name=udpecho.default.9999.svc
  statuses:
  - Gateway example-udproute Accepted Programmed 192.0.2.1
  - GatewayClass example-udproute Accepted SupportedVersion
  - UDPRoute udpecho Accepted ResolvedRefs Programmed

ingress-broken-plugin-fallback:
  refused: true # The plugin is broken on purpose.
  config:
  - plugins config=map[status_code:500] name=request-termination route=default.for-auth.echo-1..80
  - routes name=default.for-auth.echo-1..80 paths=[~/for-auth-users$ /for-auth-users/] strip_path=false
  - routes name=default.working-ingress.echo-1..80 paths=[~/ingress-testing$ /ingress-testing/] service=default.echo-1.80 strip_path=false
  - services host=echo-1.default.80.svc name=default.echo-1.80
  - upstreams name=echo-1.default.80.svc
  statuses:
  - Ingress working-ingress 192.0.2.1
  - KongPlugin key-auth Programmed=False(Invalid)

ingress-http:
  config:
  - routes name=default.httpbin-ingress.httpbin-deployment..80 paths=[/] protocols=[http] service=default.httpbin-deployment.80
  - services host=httpbin-deployment.default.80.svc name=default.httpbin-deployment.80
  - upstreams name=httpbin-deployment.default.80.svc
  statuses:
  - Ingress httpbin-ingress 192.0.2.1

ingress-https:
  config:
  - routes name=default.httpbin-ingress.httpbin-deployment..80 paths=[/] protocols=[https] service=default.httpbin-deployment.80
  - services host=httpbin-deployment.default.80.svc name=default.httpbin-deployment.80
  - upstreams name=httpbin-deployment.default.80.svc
  statuses:
  - Ingress httpbin-ingress 192.0.2.1

kong-consumer-key-auth:
  config:
  - consumers username=consumer1
  - keyauth_credentials consumer=consumer1 key=password
  - plugins name=key-auth route=default.httpbin-ingress.httpbin-deployment..80
  - routes name=default.httpbin-ingress.httpbin-deployment..80 paths=[/] service=default.httpbin-deployment.80
  - services host=httpbin-deployment.default.80.svc name=default.httpbin-deployment.80
  - upstreams name=httpbin-deployment.default.80.svc
  statuses:
  - Ingress httpbin-ingress 192.0.2.1
  - KongConsumer consumer1 Programmed
  - KongPlugin key-auth-1 Programmed

kong-service-facade:
  config:
  - basicauth_credentials consumer=bob password=bob-password username=bob
  - consumers username=alice
  - consumers username=bob
  - keyauth_credentials consumer=alice key=alice-password
  - plugins config=map[key_names:[key]] name=key-auth service=default.svc-facade-alpha.svc.facade
  - plugins name=basic-auth service=default.svc-facade-beta.svc.facade
  - routes name=default.httpbin-ingress..svc-facade-alpha.svc.facade paths=[~/alpha$ /alpha/] service=default.svc-facade-alpha.svc.facade
  - routes name=default.httpbin-ingress..svc-facade-beta.svc.facade paths=[~/beta$ /beta/] service=default.svc-facade-beta.svc.facade
  - services host=default.svc-facade-alpha.svc.facade name=default.svc-facade-alpha.svc.facade
  - services host=default.svc-facade-beta.svc.facade name=default.svc-facade-beta.svc.facade
  - upstreams name=default.svc-facade-alpha.svc.facade
  - upstreams name=default.svc-facade-beta.svc.facade
  statuses:
  - Ingress httpbin-ingress 192.0.2.1
  - KongConsumer alice Programmed
  - KongConsumer bob Programmed
  - KongPlugin basic-auth Programmed
  - KongPlugin key-auth Programmed
  - KongServiceFacade svc-facade-alpha Programmed
  - KongServiceFacade svc-facade-beta Programmed

kong-upstream-policy-httproute:
  refused: true # Its cookiePath lacks the leading slash that Kong requires.
  config:
  - routes name=httproute.default.httpbin.0.0 paths=[~/httpbin-with-test$ /httpbin-with-test/] protocols=[http] service=httproute.default.httpbin.0
  - routes name=httproute.default.httpbin.1.0 paths=[~/httpbin-prod-only$ /httpbin-prod-only/] protocols=[http] service=httproute.default.httpbin.1
  - services host=backends-77c582dd640b34c5.svc name=httproute.default.httpbin.0
  - services host=httpbin-prod.default.80.svc name=httproute.default.httpbin.1
  - upstreams name=backends-77c582dd640b34c5.svc
  - upstreams name=httpbin-prod.default.80.svc
  statuses:
  - Gateway kong Accepted Programmed 192.0.2.1
  - GatewayClass kong Accepted SupportedVersion
  - HTTPRoute httpbin Accepted ResolvedRefs Programmed
  - KongUpstreamPolicy httpbin-httproute Accepted Programmed=False(Invalid) Accepted Programmed=False(Invalid)

# It has no Service, so the stream is closed.
tcpingress:
  config:
  - routes destinations=[map[port:9000]] name=default.tcpingress-sample.0 protocols=[tcp tls]
  statuses:
  - TCPIngress tcpingress-sample 192.0.2.1

udpingress:
  config:
  - routes destinations=[map[port:9999]] name=default.example-udpingress.0.udp protocols=[udp] service=default.example-udpingress-udpecho.8888.udp
  - services host=example-udpingress-udpecho.default.8888.svc name=default.example-udpingress-udpecho.8888.udp protocol=udp
  - upstreams name=example-udpingress-udpecho.default.8888.svc
  statuses:
  - UDPIngress example-udpingress 192.0.2.1
