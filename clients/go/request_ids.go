package physd

import (
	"crypto/rand"
	"encoding/base64"
	"strconv"
	"sync/atomic"
	"time"
)

// A batch may be sent again for this long. The daemon remembers its id for 30 seconds.
const resendWindow = 25 * time.Second

// requestIDs makes the ids that let a batch be sent twice and applied once.
type requestIDs struct {
	prefix string
	count  atomic.Uint64
}

func newRequestIDs() *requestIDs {
	random := make([]byte, 9)
	Must(rand.Read(random))
	return &requestIDs{prefix: base64.RawURLEncoding.EncodeToString(random)}
}

func (r *requestIDs) next() string {
	return r.prefix + strconv.FormatUint(r.count.Add(1), 36)
}
