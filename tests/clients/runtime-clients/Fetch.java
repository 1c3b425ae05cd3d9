import java.net.HttpURLConnection;
import java.net.URI;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Prints the status with which a URL answers. It fails if the usual roots are gone. */
public class Fetch {
    public static void main(String[] arguments) throws Exception {
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init((java.security.KeyStore) null);
        if (((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers().length < 100)
            throw new IllegalStateException("the usual roots are gone");
        HttpURLConnection connection = (HttpURLConnection) URI.create(arguments[0]).toURL().openConnection();
        System.out.println(connection.getResponseCode());
    }
}
