apiVersion: apps/v1
kind: Deployment
metadata:
  name: kong
  namespace: kong
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kong
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kong
    spec:
      serviceAccountName: konglet
      enableServiceLinks: false # Kong would read KONG_PROXY_* as settings.
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # With this plugin, Kong takes only what changed. See docs/kong.md.
        - name: plugin
          image: konglet
          args: [plugin, /opt/konglet]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: plugin, mountPath: /opt/konglet}
      containers:
        - name: proxy
          image: kong:3.9
          env:
            - {name: KONG_DATABASE, value: "off"}
            - {name: KONG_ROUTER_FLAVOR, value: expressions}
            - {name: KONG_PLUGINS, value: "bundled,konglet"}
            - {name: KONG_LUA_PACKAGE_PATH, value: "/opt/konglet/?.lua;;"}
            # These two are for retries, BackendTLSPolicy and clients' certificates.
            - {name: KONG_NGINX_PROXY_INCLUDE, value: /opt/konglet/kong/plugins/konglet/locations.conf}
            - {name: KONG_UNTRUSTED_LUA_SANDBOX_REQUIRES, value: ngx.ssl}
            - {name: KONG_PREFIX, value: /kong_prefix}
            - {name: KONG_NGINX_WORKER_PROCESSES, value: "2"}
            - {name: KONG_PROXY_LISTEN, value: "0.0.0.0:8000, 0.0.0.0:8443 http2 ssl"}
            - {name: KONG_PORT_MAPS, value: "80:8000, 443:8443"}
            - {name: KONG_STATUS_LISTEN, value: "0.0.0.0:8100"}
            - {name: KONG_ADMIN_LISTEN, value: "127.0.0.1:8001"}
            - {name: KONG_ADMIN_GUI_LISTEN, value: "off"}
            # Both limits bound the size of a config.
            - {name: KONG_NGINX_ADMIN_CLIENT_MAX_BODY_SIZE, value: 64m}
            - {name: KONG_NGINX_ADMIN_CLIENT_BODY_BUFFER_SIZE, value: 64m}
            - {name: KONG_PROXY_ACCESS_LOG, value: /dev/stdout}
            - {name: KONG_PROXY_ERROR_LOG, value: /dev/stderr}
            - {name: KONG_ADMIN_ACCESS_LOG, value: "off"} # Konglet polls twice a second.
            - {name: KONG_ADMIN_ERROR_LOG, value: /dev/stderr}
          ports:
            - {name: http, containerPort: 8000}
            - {name: https, containerPort: 8443}
            - {name: status, containerPort: 8100}
          readinessProbe:
            httpGet: {path: /status/ready, port: status}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /status, port: status}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec:
                command: [kong, quit, --wait=15]
          resources:
            # Enough for about 1,000 routes. docs/performance.md has other sizes.
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            runAsUser: 1000
            runAsGroup: 1000
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: prefix, mountPath: /kong_prefix}
            - {name: tmp, mountPath: /tmp}
            - {name: plugin, mountPath: /opt/konglet, readOnly: true}

        - name: konglet
          image: konglet
          args:
            - --kong-admin-url=http://127.0.0.1:8001
            - --kong-config-file=/var/lib/konglet/kong.json
            - --publish-service=kong/kong-proxy
            - --term-delay=15s # as long as Kong goes on serving
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: probes, containerPort: 10254}
            - {name: metrics, containerPort: 10255}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: stored-config, mountPath: /var/lib/konglet}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      volumes:
        - {name: prefix, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: plugin, emptyDir: {}}
        # This outlives the containers, but not the pod. See docs/sidecar.md.
        - {name: stored-config, emptyDir: {}}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
---
apiVersion: v1
kind: Service
metadata:
  name: kong-proxy
  namespace: kong
spec:
  type: LoadBalancer
  selector:
    app.kubernetes.io/name: kong
  ports:
    - {name: http, port: 80, targetPort: 8000}
    - {name: https, port: 443, targetPort: 8443}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: kong
spec:
  controller: ingress-controllers.konghq.com/kong
