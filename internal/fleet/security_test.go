package fleet_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// expectAccess checks that a fleet works with the right flags, and that each wrong set is turned away.
// Nothing may print a secret, all of which begin with "SECRET".
func expectAccess(t *testing.T, right []string, wrong map[string][]string) {
	t.Helper()
	scan := scanArgs(filepath.Join(dataset, "benign"))
	worker := start(t, "", append([]string{"worker"}, right...)...)
	worker.AwaitMessage("ready for jobs")
	submitter := start(t, "", slices.Concat(scan, right)...)
	expectSame(t, finish(submitter), finish(start(t, "", scan...)))
	printed := submitter.Stderr.String() + worker.Stderr.String()
	for cause, flags := range wrong {
		refused := start(t, "", slices.Concat(scan, flags)...)
		if got := finish(refused); got.code != 2 || got.output != "" || !strings.Contains(strings.ToLower(got.summary), cause) {
			t.Errorf("%q: %+v, want %q", flags, got, cause)
		}
		printed += refused.Stderr.String()
	}
	if strings.Contains(printed, "SECRET") {
		t.Errorf("a secret was printed:\n%s", printed)
	}
}

func (s *natsServer) as(userinfo string) []string {
	return []string{"--nats", "nats://" + userinfo + "@127.0.0.1:" + s.port}
}

func TestUserAndPassword(t *testing.T) {
	t.Parallel()
	// The analyst has the permissions that docs/service.md lists.
	conf := `authorization { users = [
		{user: analyst, password: "SECRET/1", permissions: {
			publish: ["malgrain.>", "$JS.>", "_INBOX.>"], subscribe: ["malgrain.>", "$JS.EVENT.ADVISORY.>", "_INBOX.>"]}}
		{user: guest, password: SECRET, permissions: {publish: ["$JS.>"]}}
	]}`
	s := startServer(t, "", "-js", "-c", write(t, t.TempDir(), "conf", []byte(conf)))
	expectAccess(t, s.as("analyst:SECRET%2F1"), map[string][]string{
		"authorization violation": s.as("analyst:SECRET"), "percent-encoded": s.as("analyst:SECRET/1"), "permissions violation": s.as("guest:SECRET"),
	})
}

func TestToken(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-js", "--auth", "SECRET1")
	expectAccess(t, s.as("SECRET1"), map[string][]string{"authorization violation": s.as("SECRET2")})
}

func TestCredentialsFile(t *testing.T) {
	t.Parallel()
	identity := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		pair, err := create()
		check(t, err)
		public, err := pair.PublicKey()
		check(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, issuer nkeys.KeyPair) string {
		token, err := claims.Encode(issuer)
		check(t, err)
		return token
	}
	credentials := func(account nkeys.KeyPair) string {
		user, userID := identity(nkeys.CreateUser)
		seed, _ := user.Seed()
		file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
		check(t, err)
		return write(t, t.TempDir(), "user.creds", file)
	}
	operator, operatorID := identity(nkeys.CreateOperator)
	account, accountID := identity(nkeys.CreateAccount)
	stranger, _ := identity(nkeys.CreateAccount)
	_, systemID := identity(nkeys.CreateAccount)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, Streams: -1, Consumer: -1}
	conf := fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload: {%s: %q, %s: %q}",
		sign(jwt.NewOperatorClaims(operatorID), operator), systemID, accountID, sign(claims, operator), systemID, sign(jwt.NewAccountClaims(systemID), operator))
	s := startServer(t, "", "-js", "-c", write(t, t.TempDir(), "conf", []byte(conf)))
	expectAccess(t, []string{"--nats", s.url, "--nats-creds", credentials(account)}, map[string][]string{
		"authorization violation": {"--nats", s.url, "--nats-creds", credentials(stranger)},
		"missing.creds":           {"--nats", s.url, "--nats-creds", "missing.creds"},
	})
}

// selfSigned writes a certificate for loopback, which is its own CA, and its key.
func selfSigned(t *testing.T, name string) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	encodedKey, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	dir := t.TempDir()
	return write(t, dir, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		write(t, dir, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}))
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	serverCert, serverKey := selfSigned(t, "server")
	clientCert, clientKey := selfSigned(t, "client")
	s := startServer(t, "", "-js", "--tlsverify", "--tlscert", serverCert, "--tlskey", serverKey, "--tlscacert", clientCert)
	plain := startServer(t, "", "-js")
	expectAccess(t, []string{"--nats", s.url, "--nats-ca", serverCert, "--nats-cert", clientCert, "--nats-key", clientKey}, map[string][]string{
		"unknown authority": {"--nats", s.url, "--nats-ca", clientCert, "--nats-cert", clientCert, "--nats-key", clientKey},
		"connect to nats":   {"--nats", s.url, "--nats-ca", serverCert},
		"secure connection": {"--nats", plain.url, "--nats-ca", serverCert},
	})
}
